//! The one integration binary: the library and the command, on the real model.

mod cases;
mod cli;
mod common;
mod corpus;
mod disguise;
mod encoder;
mod eval;
mod fields;
mod files;
mod languages;
mod limits;
mod own_patterns;
mod patterns;
mod properties;
mod redaction;
mod rows;
mod screen;
mod segments;
mod setup;
mod tune;
