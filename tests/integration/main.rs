//! The one integration binary: the library and the command, on the real model.

mod cases;
mod common;
