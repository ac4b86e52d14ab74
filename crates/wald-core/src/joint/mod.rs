//! Several metrics for each unit, under one prior.
