//! How large a test should be.
