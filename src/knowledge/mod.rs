//! What Tally knows about a database.
