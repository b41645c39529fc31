//! The connection to a GDB client. `gdbstub` takes a plain `c` for one thread's, refuses a step that
//! names no thread, and lets an action follow the default one; so those packets are spelled out here.

use std::collections::VecDeque;
use std::io;
use std::net::TcpStream;

use gdbstub::conn::{Connection, ConnectionExt};

/// Room for all the registers, in hexadecimal.
pub const PACKET_BYTES: usize = 1 << 14;

pub struct Client {
    pub stream: TcpStream,
    pub threads: usize,
    pub unread: VecDeque<u8>,
}

fn checksum(body: &[u8]) -> String {
    format!("{:02x}", body.iter().fold(0_u8, |sum, &byte| sum.wrapping_add(byte)))
}

/// The same request to resume, with at most a last `c` that names no thread.
fn spell_out(body: &str, threads: usize) -> Option<String> {
    let actions = if body == "c" { body } else { body.strip_prefix("vCont;")? };
    let mut spelled = "vCont".to_owned();
    for action in actions.split(';') {
        match action.trim_end_matches(":-1") {
            one if one.contains(':') => spelled += &format!(";{one}"),
            step if step.starts_with(['s', 'S']) => {
                return Some((1..=threads).fold(spelled, |all, id| format!("{all};s:{id:x}")));
            }
            all => return Some(format!("{spelled};{all}")),
        }
    }
    Some(spelled)
}

impl Connection for Client {
    type Error = io::Error;

    fn write(&mut self, byte: u8) -> io::Result<()> {
        Connection::write(&mut self.stream, byte)
    }

    fn flush(&mut self) -> io::Result<()> {
        Connection::flush(&mut self.stream)
    }

    fn on_session_start(&mut self) -> io::Result<()> {
        self.stream.on_session_start()
    }
}

impl ConnectionExt for Client {
    fn read(&mut self) -> io::Result<u8> {
        if let Some(byte) = self.unread.pop_front() {
            return Ok(byte);
        }
        let (first, mut packet) = (self.stream.read()?, Vec::new());
        while first == b'$'
            && packet.len() < PACKET_BYTES
            && packet.iter().rev().nth(2) != Some(&b'#')
        {
            packet.push(self.stream.read()?);
        }
        let parts = str::from_utf8(&packet).ok().and_then(|text| text.split_once('#'));
        let intact =
            parts.filter(|(body, sum)| checksum(body.as_bytes()).eq_ignore_ascii_case(sum));
        match intact.and_then(|(body, _)| spell_out(body, self.threads)) {
            Some(body) => {
                self.unread.extend(format!("{body}#{}", checksum(body.as_bytes())).bytes())
            }
            None => self.unread.extend(packet),
        }
        Ok(first)
    }

    fn peek(&mut self) -> io::Result<Option<u8>> {
        self.unread
            .front()
            .map_or_else(|| ConnectionExt::peek(&mut self.stream), |&byte| Ok(Some(byte)))
    }
}
