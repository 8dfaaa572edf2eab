//! Classes, threads, monitors, frames and exceptions.
