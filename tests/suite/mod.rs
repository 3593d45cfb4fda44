mod agent;
mod audit;
mod chart;
mod chat;
mod database;
mod knowledge;
mod model;
