//! Budgets, approvals and the audit log.
