//! What the rows of a database really hold.
