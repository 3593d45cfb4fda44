//! Which columns hold secrets or personal contact details.
