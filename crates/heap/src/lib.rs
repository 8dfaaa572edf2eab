//! Objects, allocation, barriers and the collector.
