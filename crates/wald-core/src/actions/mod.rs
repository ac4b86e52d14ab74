//! Decisions among finitely many actions.
