//! The built-in sample: an online shop.
