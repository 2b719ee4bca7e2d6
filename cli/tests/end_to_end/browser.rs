//! Drives Chromium through its debugging pipe, on which each message is JSON that ends in a NUL.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Sandbox, happens_in_time};

pub struct Browser {
    process: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    last_id: u64,
    session: Option<Value>,
}

impl Browser {
    pub fn start(sandbox: &Sandbox) -> Self {
        let flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --no-proxy-server --remote-debugging-pipe";
        let mut command = Command::new("sh");
        // Chromium reads from descriptor 3 and writes to 4.
        command.args([
            "-c",
            &format!(r#"exec chromium {flags} --user-data-dir="$0" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#),
        ]);
        let mut process = command
            .arg(sandbox.path("profile"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (requests, replies) =
            (process.stdin.take().unwrap(), BufReader::new(process.stdout.take().unwrap()));
        let mut browser = Self { process, requests, replies, last_id: 0, session: None };
        let tab = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let mut attached =
            browser.call("Target.attachToTarget", json!({ "targetId": tab["targetId"], "flatten": true }));
        browser.session = Some(attached["sessionId"].take());
        browser
    }

    /// The result, which is `null` after an error.
    fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.last_id += 1;
        let mut request = json!({ "id": self.last_id, "method": method, "params": parameters });
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        write!(self.requests, "{request}\0").unwrap();
        loop {
            let mut message = Vec::new();
            self.replies.read_until(0, &mut message).unwrap();
            let mut reply: Value = serde_json::from_slice(message.strip_suffix(&[0]).unwrap()).unwrap();
            if reply["id"] == self.last_id {
                return reply["result"].take();
            }
        }
    }

    fn try_evaluating(&mut self, script: &str) -> Value {
        let expression = format!(
            "{{ const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)]; {script} }}"
        );
        self.call("Runtime.evaluate", json!({ "expression": expression, "returnByValue": true }))
    }

    /// The value of the script's last statement. `$` finds an element, and `$$` all that fit.
    #[track_caller]
    pub fn evaluate(&mut self, script: &str) -> Value {
        let mut reply = self.try_evaluating(script);
        assert!(reply["exceptionDetails"].is_null() && !reply.is_null(), "{script}\n{reply:#}");
        reply["result"]["value"].take()
    }

    #[track_caller]
    pub fn text(&mut self, selector: &str) -> String {
        self.evaluate(&format!("$({selector:?}).innerText")).as_str().unwrap().into()
    }

    #[track_caller]
    pub fn wait_for(&mut self, condition: &str) {
        assert!(happens_in_time(|| self.try_evaluating(condition)["result"]["value"] == true), "{condition}");
    }

    /// Runs a script that leads to another page, and waits for that.
    #[track_caller]
    pub fn leave_by(&mut self, script: &str) {
        self.evaluate(&format!("window.isLeft = true; {script}"));
        self.wait_for("!window.isLeft && document.readyState == 'complete'");
    }

    #[track_caller]
    pub fn open(&mut self, address: &str) {
        self.evaluate("window.isLeft = true");
        self.call("Page.navigate", json!({ "url": address }));
        self.wait_for("!window.isLeft && document.readyState == 'complete'");
    }

    pub fn resize(&mut self, width: u32) {
        let metrics = json!({ "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", metrics);
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = write!(self.requests, "{}\0", json!({ "id": 0, "method": "Browser.close" }));
        let _ = self.process.wait();
    }
}
