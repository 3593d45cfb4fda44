//! The databases that Tally reads.
