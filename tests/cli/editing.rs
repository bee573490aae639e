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
    fn spawn(files: &[(&str, &str)]) -> Editor {
        let folder = Folder::with(files);
        let mut command = folder.command("lsp");
        let mut server =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        Editor { replies: BufReader::new(server.stdout.take().unwrap()), server, folder }
    }

    fn start(files: &[(&str, &str)], capabilities: Value) -> Editor {
        let mut editor = Editor::spawn(files);
        editor.request("initialize", json!({ "capabilities": capabilities }));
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

fn modern() -> Value {
    let (markdown, kinds) = (json!(["markdown", "plaintext"]), json!({ "valueSet": Vec::from_iter(1..=26) }));
    json!({ "general": { "positionEncodings": ["utf-8", "utf-16"] }, "textDocument": {
        "hover": { "contentFormat": markdown },
        "completion": { "completionItem": { "documentationFormat": markdown }, "completionItemKind": kinds },
        "documentSymbol": { "hierarchicalDocumentSymbolSupport": true, "symbolKind": kinds },
        "publishDiagnostics": { "relatedInformation": true, "dataSupport": true },
    } })
}

fn range(line: u32, start: u32, end: u32) -> Value {
    json!({ "start": { "line": line, "character": start }, "end": { "line": line, "character": end } })
}

#[test]
fn columns_count_utf_16_units() {
    let mut editor = Editor::start(&[], modern());
    editor.open("a.cdsl", "\u{feff}/* 𠀀 */ fn 加(甲: u8) -> u16 {\r\n/* 𠀀 */ 甲 }\r\n");
    let diagnostics = editor.diagnostics("a.cdsl");
    assert_eq!(diagnostics[0]["range"], range(1, 9, 10));
    assert_eq!(diagnostics[0]["data"]["edit"]["newText"], "甲 as u16");
    assert_eq!(editor.ask("definition", "a.cdsl", 1, 9)["range"], range(0, 15, 16));
    assert_eq!(editor.ask("hover", "a.cdsl", 1, 9)["contents"]["value"], "```cdsl\n甲: u8\n```");
    assert_eq!(editor.ask("hover", "a.cdsl", 99, 99), Value::Null);
    assert_eq!(editor.request("textDocument/codeLens", json!({}))["error"]["code"], -32601);
    assert_eq!(editor.request("textDocument/rename", json!({}))["error"]["code"], -32602);
    editor.quit();
}

#[test]
fn an_open_module_stands_in_for_its_file_until_it_is_closed() {
    let mut editor = Editor::start(&[("我 的/表.cdsl", "pub const N: u8 = 256;")], modern());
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

#[test]
fn references_and_renames_reach_the_files_that_import_a_module() {
    let user = "use helpers::twice;\npub fn f() -> u8 { twice(1) }\n";
    let mut editor = Editor::start(&[("user.cdsl", user), ("other.cdsl", "fn twice() {}")], modern());
    editor.open("helpers.cdsl", "pub fn twice(x: u8) -> u8 { x + x }");
    let (own, user) = (editor.uri("helpers.cdsl"), editor.uri("user.cdsl"));
    let mut params = json!({ "textDocument": { "uri": own }, "position": { "line": 0, "character": 8 } });
    (params["context"], params["newName"]) = (json!({ "includeDeclaration": false }), json!("double"));
    let (definition, uses) = (range(0, 7, 12), [range(0, 13, 18), range(1, 19, 24)]);
    let found = editor.request("textDocument/references", params.clone());
    assert_eq!(found["result"], json!(uses.each_ref().map(|range| json!({ "uri": user, "range": range }))));
    let edit = |range: &Value| json!({ "range": range, "newText": "double" });
    let changes = json!({ own: [edit(&definition)], user: uses.each_ref().map(edit) });
    assert_eq!(editor.request("textDocument/rename", params.clone())["result"]["changes"], changes);
    params["newName"] = json!("x y");
    assert_eq!(editor.request("textDocument/rename", params)["error"]["message"], "`x y` is not a name");
    editor.quit();
}

#[test]
fn requests_out_of_turn_are_refused_and_the_status_tells_of_shutdown() {
    let mut editor = Editor::spawn(&[]);
    assert_eq!(editor.request("shutdown", Value::Null)["error"]["code"], -32002);
    editor.request("initialize", json!({ "capabilities": {} }));
    assert_eq!(editor.request("initialize", json!({ "capabilities": {} }))["error"]["code"], -32600);
    assert!(editor.request("shutdown", Value::Null)["error"].is_null());
    editor.open("a.cdsl", "");
    assert_eq!(editor.request("textDocument/hover", json!({}))["error"]["code"], -32600);
    editor.quit();
    for mut editor in [Editor::spawn(&[]), Editor::start(&[], json!({}))] {
        editor.notify("exit", Value::Null);
        assert_eq!(editor.server.wait().unwrap().code(), Some(1));
    }
}

#[test]
fn modules_are_found_under_any_spelling_of_a_uri() {
    let mut editor = Editor::start(&[("m.cdsl", "pub const N: u8 = 1;")], json!({}));
    let mut open = |uri: &str, text: &str| {
        editor.notify("textDocument/didOpen", json!({ "textDocument": { "uri": uri, "text": text } }));
        editor.read_until(|message| message["params"]["uri"] == uri)["params"]["diagnostics"].take()
    };
    open("file:///C:/work/n.cdsl", "pub const N: u8 = 1;");
    assert_eq!(open("file:///c%3A/work/a.cdsl", "use n;"), json!([]));
    for (start, name) in [("file:", "a.cdsl"), ("file://localhost", "b.cdsl")] {
        let uri = editor.uri(name).replace("file://", start);
        editor.notify("textDocument/didOpen", json!({ "textDocument": { "uri": uri, "text": "use m::N;" } }));
        assert_eq!(
            editor.read_until(|message| message["params"]["uri"] == *uri)["params"]["diagnostics"],
            json!([])
        );
        assert_eq!(editor.ask("definition", name, 0, 7)["uri"], editor.uri("m.cdsl"));
    }
    editor.quit();
}

#[test]
fn an_editor_is_sent_only_what_it_understands() {
    let source = "/// Two.\nstruct S { a: u8 }\nfn f(甲: S) -> u16 { 甲.a }\nfn f() {}\n";
    let edits = json!({ "codeAction": { "codeActionLiteralSupport": {} } });
    let basic = json!({ "general": { "positionEncodings": ["utf-8"] }, "textDocument": edits });
    let [mut basic, mut modern] = [basic, modern()].map(|capabilities| Editor::start(&[], capabilities));
    let [plain, rich] = [&mut basic, &mut modern].map(|editor| {
        editor.open("a.cdsl", source);
        let found = editor.diagnostics("a.cdsl");
        let with_code = |code: &str| found.as_array().unwrap().iter().find(|it| it["code"] == code).cloned();
        let completions = editor.ask("completion", "a.cdsl", 3, 8);
        let asked =
            json!({ "textDocument": { "uri": editor.uri("a.cdsl") }, "range": range(0, 0, 0), "context": { "diagnostics": found } });
        json!({
            "mismatch": with_code("E0301"),
            "twice": with_code("E0202"),
            "hover": editor.ask("hover", "a.cdsl", 1, 7)["contents"],
            "symbols": editor.ask("documentSymbol", "a.cdsl", 0, 0),
            "completion": completions.as_array().unwrap().iter().find(|item| item["label"] == "S"),
            "actions": editor.request("textDocument/codeAction", asked)["result"],
        })
    });
    for (place, expected) in [
        ("/mismatch/range", [range(2, 22, 27), range(2, 20, 23)]),
        ("/mismatch/data/edit/newText", [Value::Null, json!("甲.a as u16")]),
        ("/twice/relatedInformation/0/location/range", [Value::Null, range(2, 3, 4)]),
        ("/hover/kind", [json!("plaintext"), json!("markdown")]),
        ("/symbols/0/kind", [json!(5), json!(23)]),
        ("/symbols/0/children/0/name", [Value::Null, json!("a")]),
        ("/symbols/1/containerName", [json!("S"), Value::Null]),
        ("/completion/kind", [json!(7), json!(22)]),
        ("/completion/documentation", [json!("Two."), json!({ "kind": "markdown", "value": "Two." })]),
        ("/actions/0/kind", [json!("quickfix"), Value::Null]),
    ] {
        assert_eq!(
            [&plain, &rich].map(|sent| sent.pointer(place).cloned().unwrap_or_default()),
            expected,
            "{place}"
        );
    }
    basic.quit();
    modern.quit();
}

#[test]
fn members_are_found_in_a_lib_that_the_editor_names() {
    let module = "pub enum Way { Up, Down }\npub struct Count { n: u8 }\nimpl Count {\n\
                  pub fn new() -> Self { Self { n: 0 } }\n/// Adds one.\npub fn step(&mut self) { self.n += 1; }\n}\n";
    let mut editor = Editor::spawn(&[("lib/a/b.cdsl", module)]);
    let options = json!({ "lib": [editor.folder.path("lib")] });
    editor.request("initialize", json!({ "capabilities": modern(), "initializationOptions": options }));
    editor.notify("initialized", json!({}));
    editor.open(
        "m.cdsl",
        "use a::b::{Count, Way};\npub fn f() -> Way {\nlet mut c = Count::new();\nc.step();\nWay::Up }",
    );
    assert_eq!(editor.diagnostics("m.cdsl"), json!([]));
    assert_eq!(
        editor.ask("definition", "m.cdsl", 3, 3),
        json!({ "uri": editor.uri("lib/a/b.cdsl"), "range": range(5, 7, 11) })
    );
    assert!(editor.ask("hover", "m.cdsl", 3, 3)["contents"]["value"].as_str().unwrap().contains("Adds one."));
    for (line, column, expected) in [(3, 2, ["n", "step"]), (2, 19, ["new", "step"]), (4, 5, ["Down", "Up"])]
    {
        let items = editor.ask("completion", "m.cdsl", line, column);
        let mut labels =
            Vec::from_iter(items.as_array().unwrap().iter().map(|item| item["label"].as_str().unwrap()));
        labels.sort_unstable();
        assert_eq!(labels, expected);
    }
    editor.quit();
}
