//! The Nyuzi simulator and the PTX executor of trilane.
