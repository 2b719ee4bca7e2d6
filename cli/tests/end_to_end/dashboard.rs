use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use crate::support::{Sandbox, ids, with_crashing_stage};

pub struct Server {
    process: Child,
    /// With its port.
    host: String,
}

impl Server {
    pub fn start(sandbox: &Sandbox) -> Self {
        let mut process = sandbox.command("serve --port 0").stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { process, host: line.split('/').nth(2).unwrap().into() }
    }

    pub fn address(&self, page: &str) -> String {
        format!("http://{}/{page}", self.host)
    }

    /// The status and the whole response. A `form` makes it a POST.
    fn ask(&self, page: &str, headers: &str, form: &str) -> (u16, String) {
        let (method, mut stream) =
            (if form.is_empty() { "GET" } else { "POST" }, TcpStream::connect(&self.host).unwrap());
        let host = if headers.contains("Host:") { String::new() } else { format!("Host: {}\r\n", self.host) };
        let body = format!(
            "Content-Type: application/x-www-form-urlencoded\r\nContent-Length: {}\r\n\r\n{form}",
            form.len()
        );
        stream
            .write_all(
                format!("{method} /{page} HTTP/1.1\r\nConnection: close\r\n{host}{headers}{body}").as_bytes(),
            )
            .unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        (response[9..12].parse().unwrap(), response)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

#[test]
fn pages_follow_the_database_and_only_our_own_can_write() {
    let sandbox = with_crashing_stage();
    sandbox.run("fuzz mine/calm.hlsl --runs 1").exits(0);
    let server = Server::start(&sandbox);
    assert!(server.host.starts_with("127.0.0.1:") && !server.ask("", "", "").1.contains("boom"));
    let [bang, boom] = &ids(&sandbox.run("fuzz mine --runs 3 --json").exits(1).json())[..] else { panic!() };
    let page = &format!("finding-{boom}.html");
    for name in ["", "findings.html", "versions.html", page] {
        let (status, text) = server.ask(name, "", "");
        assert!(status == 200 && text.contains("&lt;script&gt;boom") && !text.contains("<script>"), "{text}");
    }
    let own = format!("Origin: http://{}\r\n", server.host);
    for (name, headers, form, status) in [
        ("../hlslsmith.toml", "", "", 404),
        ("finding-zz.html", "", "", 404),
        ("", "Host: evil.example\r\n", "", 403),
        (page, "Host: evil.example\r\nOrigin: http://evil.example\r\n", "status=fixed", 403),
        (page, "Origin: http://evil.example\r\n", "status=fixed", 403),
        (page, "Origin: http://127.0.0.1:1\r\n", "status=fixed", 403),
        (page, "Origin: null\r\n", "status=fixed", 403),
        (page, "Sec-Fetch-Site: cross-site\r\n", "status=fixed", 403),
        (page, &own, "status=ignored&reason=", 400),
        (page, &own, "status=reported&link=javascript:alert(1)&reason=", 400),
        (page, &own, "status=reported&link=https://example.org/1&reason=", 303),
    ] {
        assert_eq!(server.ask(name, headers, form).0, status, "{name} {headers} {form}");
    }
    assert_eq!(
        sandbox.run(&format!("findings show {boom} --json")).json()["history"].as_array().unwrap().len(),
        1
    );
    assert!(!server.ask(page, "", "").1.contains("href=\"javascript"));
    for (id, form, count) in [(boom, format!("into={bang}"), 1), (bang, format!("split={boom}"), 2)] {
        assert_eq!(
            (
                server.ask(&format!("finding-{id}.html"), &own, &form).0,
                ids(&sandbox.run("findings list --json").json()).len()
            ),
            (303, count)
        );
    }
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn wrong_values_are_shown_by_lane() {
    let sandbox = Sandbox::new();
    let json = sandbox.run("fuzz --no-catalogue cases/known/wave-loop-return-dropped.test --on dxc-dxil --checks none --runs 1 --no-reduce --json").exits(1).json();
    sandbox.run("report --format html --out site").exits(0);
    let page = sandbox.read(&format!("site/finding-{}.html", ids(&json)[0]));
    assert!(
        page.contains("<th>Thread</th><th>Wave</th><th>Lane</th>")
            && page.contains("class=\"whole fails\"")
            && !page.contains("<form"),
        "{page}"
    );
}
