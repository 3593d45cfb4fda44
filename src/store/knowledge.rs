//! What Tally has learnt about a database.
