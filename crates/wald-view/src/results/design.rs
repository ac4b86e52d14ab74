//! `wald design`: how large a test should be.
