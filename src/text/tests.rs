//! Tests of the levels, steps and readings.
