//! A way for a program to ask things of the host, in no simulated time.

use crate::nyuzi::Memory;

/// Answers the requests that a program makes by writing their address to a device register.
pub trait Service: Send {
    /// Carries out the request at `address`. What it gives is printed on standard error.
    fn serve(&mut self, memory: &mut Memory, address: u32) -> Option<String>;

    /// What a checkpoint must hold for it.
    fn save(&mut self) -> Vec<u8>;

    /// Goes on from that, or says why it cannot.
    fn restore(&mut self, saved: &[u8]) -> Result<(), String>;
}
