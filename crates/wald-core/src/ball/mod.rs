//! Many normal means at once, where only lengths matter.
