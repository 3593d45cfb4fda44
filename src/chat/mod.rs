//! What Slack and Discord share.
