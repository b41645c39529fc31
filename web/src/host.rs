//! All that the module asks of JavaScript: bytes under a topic go out, and bytes come back.

#![allow(unsafe_code, reason = "calls out of the module")]

use std::collections::BTreeMap;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    /// Gives the length of the answer.
    fn send(topic: *const u8, topic_bytes: usize, body: *const u8, body_bytes: usize) -> usize;
    /// Copies that answer.
    fn fetch_answer(room: *mut u8);
}

pub fn ask(topic: &str, body: &[u8]) -> Vec<u8> {
    // SAFETY: The host only reads these two slices, and only during the call.
    let length = unsafe { send(topic.as_ptr(), topic.len(), body.as_ptr(), body.len()) };
    let mut answer = vec![0; length];
    // SAFETY: The host writes as many bytes as it has just announced.
    unsafe { fetch_answer(answer.as_mut_ptr()) };
    answer
}

/// Has the host do a job with `tool`. Gives its output and its warnings, or else its errors.
pub fn have_done(tool: &str, question: &str) -> Result<(String, String), String> {
    match serde_json::from_slice(&ask(tool, question.as_bytes())).map_err(|it| it.to_string())? {
        (Some(output), warnings) => Ok((output, warnings)),
        (None, errors) => Err(errors),
    }
}

/// Sends panics to the host, and takes clang from it.
pub fn connect() {
    std::panic::set_hook(Box::new(|panic| drop(ask("panic", panic.to_string().as_bytes()))));
    #[cfg(target_family = "wasm")]
    trilane_runtime::embed_clang(22, |arguments, input| {
        let job = serde_json::json!({ "arguments": arguments, "input": input });
        have_done("clang", &job.to_string())
    });
}

/// The files that the host's clang needs.
pub fn headers() -> BTreeMap<String, &'static str> {
    #[cfg(target_family = "wasm")]
    return trilane_runtime::clang_headers().collect();
    #[cfg(not(target_family = "wasm"))]
    BTreeMap::new()
}
