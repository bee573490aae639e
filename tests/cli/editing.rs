//! `cdsl lsp`, over its pipes. `scripts/neovim.sh` does the like with a real editor.

use std::io::BufReader;
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::Folder;

struct Editor {
    server: Child,
    replies: BufReader<ChildStdout>,
    folder: Folder,
}

impl Editor {
    fn start(files: &[(&str, &str)]) -> Editor {
        let folder = Folder::with(files);
        let mut server = folder.command("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut editor = Editor { replies: BufReader::new(server.stdout.take().unwrap()), server, folder };
        editor.request("initialize", json!({ "capabilities": {} }));
        editor.notify("initialized", json!({}));
        editor
    }

    fn uri(&self, name: &str) -> String {
        format!("file://{}/{name}", self.folder.0.path().display())
    }

    fn notify(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.into(), params))
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
    }

    fn read_until(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let messages = std::iter::repeat_with(|| json!(Message::read(&mut self.replies).unwrap().unwrap()));
        messages.into_iter().find(is_wanted).unwrap()
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        let request = Request::new(1.into(), method.into(), params);
        Message::from(request).write(self.server.stdin.as_mut().unwrap()).unwrap();
        self.read_until(|message| message["id"] == 1)
    }

    fn ask(&mut self, method: &str, name: &str, line: u32, character: u32) -> Value {
        let params = json!({ "textDocument": { "uri": self.uri(name) }, "position": { "line": line, "character": character } });
        self.request(&format!("textDocument/{method}"), params)["result"].take()
    }

    fn open(&mut self, name: &str, text: &str) {
        self.notify(
            "textDocument/didOpen",
            json!({ "textDocument": { "uri": self.uri(name), "text": text } }),
        );
    }

    fn diagnostics(&mut self, name: &str) -> Value {
        let uri = self.uri(name);
        self.read_until(|message| message["params"]["uri"] == *uri)["params"]["diagnostics"].take()
    }

    fn quit(mut self) {
        self.request("shutdown", Value::Null);
        self.notify("exit", Value::Null);
        assert!(self.server.wait().unwrap().success());
    }
}

fn range(line: u32, start: u32, end: u32) -> Value {
    json!({ "start": { "line": line, "character": start }, "end": { "line": line, "character": end } })
}

#[test]
fn columns_count_utf_16_units() {
    let mut editor = Editor::start(&[]);
    editor.open("a.cdsl", "\u{feff}/* 𠀀 */ fn 加(甲: u8) -> u16 {\r\n/* 𠀀 */ 甲 }\r\n");
    let diagnostics = editor.diagnostics("a.cdsl");
    assert_eq!(diagnostics[0]["range"], range(1, 9, 10));
    assert_eq!(diagnostics[0]["data"]["edit"]["newText"], "甲 as u16");
    assert_eq!(editor.ask("definition", "a.cdsl", 1, 9)["range"], range(0, 15, 16));
    assert_eq!(editor.ask("hover", "a.cdsl", 1, 9)["contents"]["value"], "```cdsl\n甲: u8\n```");
    assert_eq!(editor.ask("hover", "a.cdsl", 99, 99), Value::Null);
    assert_eq!(editor.request("textDocument/rename", json!({}))["error"]["code"], -32601);
    editor.quit();
}

#[test]
fn an_open_module_stands_in_for_its_file_until_it_is_closed() {
    let mut editor = Editor::start(&[("我 的/表.cdsl", "pub const N: u8 = 256;")]);
    let [main, module] = ["main", "%E8%A1%A8"].map(|name| format!("%E6%88%91%20%E7%9A%84/{name}.cdsl"));
    editor.open(&main, "use 表;\nconst M: u8 = 表::N;");
    assert_eq!(editor.diagnostics(&main)[0]["range"], range(0, 4, 5));
    assert_eq!(editor.ask("definition", &main, 1, 17)["uri"], editor.uri(&module));
    editor.open(&module, "pub const N: u8 = 255;");
    assert_eq!(editor.diagnostics(&main), json!([]));
    editor.notify("textDocument/didClose", json!({ "textDocument": { "uri": editor.uri(&module) } }));
    assert_eq!(editor.diagnostics(&main)[0]["code"], "E0303");
    editor.quit();
}
