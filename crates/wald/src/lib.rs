//! Statistical decision theory.
