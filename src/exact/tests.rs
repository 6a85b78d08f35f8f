//! Tests of the exact matcher.
