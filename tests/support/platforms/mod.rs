//! Slack and Discord on loopback.
