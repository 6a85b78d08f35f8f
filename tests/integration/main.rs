//! The one integration binary: the library and the command, on the real model.

mod cases;
mod cli;
mod common;
mod corpus;
mod disguise;
mod eval;
mod fields;
mod files;
mod limits;
mod patterns;
mod properties;
mod redaction;
mod segments;
mod setup;
mod tune;
