//! The OpenAPI document. Its schemas come from the types that the handlers read and write.

use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::conversations::{Conversation, Conversations, ListRequest, Turn, TurnsRequest};
use super::sharing::Sharing;
use super::stream::{self, Message};
use super::wire::{AskRequest, DecisionRequest, FileRequest, Reply, ReportRequest, Starters};
use super::{Problem, paths, status};
use crate::usage::{Queue, Report, Settlement, Wanted};

const STREAM: &str = "With `Accept: text/event-stream`, the turn streams, and the answer is its last event. \
                      A turn that is refused or fails is still 200: see its `status`.";

pub fn document() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.definitions_path = "/components/schemas".into();
    });
    let mut read = settings.clone().for_deserialize().into_generator();
    let mut written = settings.for_serialize().into_generator();
    let paths = paths(&mut read, &mut written);
    let mut schemas = read.take_definitions(true);
    schemas.extend(written.take_definitions(true));
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Tally", "version": env!("CARGO_PKG_VERSION"), "description": env!("CARGO_PKG_DESCRIPTION")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}, "schemas": schemas},
    })
}

fn paths(read: &mut SchemaGenerator, written: &mut SchemaGenerator) -> Value {
    let as_json = |schema: Schema| json!({"application/json": {"schema": schema}});
    let as_file = |media_type: &str| json!({media_type: {}});
    let (problem, answer) =
        (as_json(written.subschema_for::<Problem>()), as_json(written.subschema_for::<Reply>()));
    let mut answer_or_events = answer.clone();
    answer_or_events[stream::MEDIA_TYPE] = json!({"schema": written.subschema_for::<Message>()});
    let readiness = as_json(written.subschema_for::<status::Readiness>());

    let guarded = |id: &str, summary: &str, content: Value, failures: &[(&str, &str)]| {
        let mut operation = operation(id, summary, content);
        let always =
            [("401", "No token, a wrong one, or asking is off"), ("429", "Too many: see Retry-After")];
        for (code, description) in always.iter().chain(failures) {
            operation["responses"][code] = json!({"description": description, "content": problem});
        }
        operation
    };
    let turn = |id: &str, summary: &str, request: Schema| {
        let failures = [("400", "A malformed body"), ("408", "A slow body"), ("413", "A large body")];
        let mut post = guarded(id, summary, answer_or_events.clone(), &failures);
        post["description"] = STREAM.into();
        post["requestBody"] = json!({"required": true, "content": as_json(request)});
        json!({ "post": post })
    };
    let download = |path: &str, id: &str, summary: &str, content: Value| {
        let failures = [
            ("404", "Not found, or not open to this token"),
            ("410", "Expired"),
            ("503", "The state is down"),
        ];
        json!({"parameters": parameters(path), "get": guarded(id, summary, content, &failures)})
    };
    let open = |id: &str, summary: &str, content: Value| {
        let mut get = operation(id, summary, content);
        get["security"] = json!([]);
        json!({ "get": get })
    };

    let starters = as_json(written.subschema_for::<Starters>());
    let mut ready = open("ready", "Whether questions can be answered", readiness.clone());
    ready["get"]["responses"]["503"] = json!({"description": "Not ready", "content": readiness});
    let mut decision =
        turn("decide", "Approve or reject held queries", read.subschema_for::<DecisionRequest>());
    decision["parameters"] = parameters(paths::DECISION).into();
    decision["post"]["responses"]["404"] =
        json!({"description": "Not this token's answer", "content": problem});
    let mut files = turn("file", "Add a file to a conversation, as a table", true.into());
    files["post"]["requestBody"]["content"] = as_file("application/octet-stream");
    files["parameters"] = query_parameters(schemars::schema_for!(FileRequest).as_value()).into();
    let mut paths = Map::from_iter(
        [
            (paths::ASK, turn("ask", "Ask a question", read.subschema_for::<AskRequest>())),
            (paths::REPORT, turn("report", "Run or write a report", read.subschema_for::<ReportRequest>())),
            (
                paths::STARTERS,
                json!({"get": guarded("starters", "Verified questions and saved reports", starters, &[])}),
            ),
            (status::HEALTH, open("health", "Whether the process is up", as_file("text/plain"))),
            (paths::FILES, files),
            (paths::DECISION, decision),
            (status::READY, ready),
            (status::METRICS, open("metrics", "Prometheus metrics", as_file(status::METRICS_TYPE))),
        ]
        .map(|(path, item)| (path.to_owned(), item)),
    );
    for (path, id, summary, content) in [
        (paths::ANSWER, "answer", "An earlier answer, with its steps, times and tokens", answer),
        (paths::HTML, "html", "Any answer as one dated HTML file", as_file("text/html")),
        (paths::XLSX, "xlsx", "An answer as a workbook", as_file(crate::spreadsheet::answer::MEDIA_TYPE)),
        (paths::CHART, "chart", "A result's chart", as_file("image/png")),
        (paths::CSV, "csv", "A result's rows", as_file("text/csv")),
    ] {
        paths.insert(path.into(), download(path, id, summary, content));
    }
    let down = ("503", "The state is down");
    let (bad, unknown) = (("400", "A bad parameter"), ("404", "Not found, or not open to this token"));
    let listed = as_json(written.subschema_for::<Conversations>());
    let turns = as_json(written.subschema_for::<Conversation>());
    let (shown, sharing) =
        (as_json(written.subschema_for::<Turn>()), as_json(written.subschema_for::<Sharing>()));
    let share = "Open an answer to the tokens whose roles may see all that it read";
    let remembered = json!({
        paths::CONVERSATIONS: {
            "parameters": query_parameters(schemars::schema_for!(ListRequest).as_value()),
            "get": guarded("conversations", "List or search this token's conversations", listed, &[bad, down]),
        },
        paths::CONVERSATION: {
            "parameters": ([parameters(paths::CONVERSATION), query_parameters(schemars::schema_for!(TurnsRequest).as_value())].concat()),
            "get": guarded("conversation", "A conversation's latest turns", turns, &[bad, unknown, down]),
        },
        paths::TURN: {
            "parameters": parameters(paths::TURN),
            "get": guarded("turn", "An answer with its question, as its link shows it", shown, &[unknown, down]),
        },
        paths::SHARE: {
            "parameters": parameters(paths::SHARE),
            "put": guarded("share", share, sharing.clone(), &[unknown, ("409", "It is for its asker alone"), down]),
            "delete": guarded("unshare", "Close an answer to other tokens", sharing, &[unknown, down]),
        },
    });
    paths.extend(remembered.as_object().cloned().unwrap_or_default());
    let of_admins = [("403", "Not an admin's token"), ("503", "The state is down")];
    let [report, queue, settlement] = [
        written.subschema_for::<Report>(),
        written.subschema_for::<Queue>(),
        written.subschema_for::<Settlement>(),
    ]
    .map(as_json);
    let failures = [&of_admins[..], &[("400", "Not a period")]].concat();
    let mut usage = guarded("usage", "Who asks what, what fails, and what it costs", report, &failures);
    usage["parameters"] = query_parameters(schemars::schema_for!(Wanted).as_value()).into();
    let queue = guarded("queue", "The proposals and suspicions that wait", queue, &of_admins);
    let failures = [&of_admins[..], &[("400", "A malformed body"), ("404", "Not waiting")]].concat();
    let mut settle = guarded("settle", "Settle a proposal or a suspicion", settlement, &failures);
    settle["requestBody"] =
        json!({"required": true, "content": as_json(read.subschema_for::<DecisionRequest>())});
    paths.insert(paths::USAGE.into(), json!({ "get": usage }));
    paths.insert(paths::QUEUE.into(), json!({ "get": queue }));
    paths.insert(
        paths::QUEUE_ITEM.into(),
        json!({"parameters": parameters(paths::QUEUE_ITEM), "post": settle}),
    );
    paths.into()
}

fn operation(id: &str, summary: &str, content: Value) -> Value {
    json!({"operationId": id, "summary": summary, "responses": {"200": {"description": summary, "content": content}}})
}

fn query_parameters(schema: &Value) -> Vec<Value> {
    let is_required = |name: &str| schema["required"].as_array().is_some_and(|it| it.contains(&name.into()));
    let parameter = |(name, own): (&String, &Value)| {
        let kind = own["type"].get(0).unwrap_or(&own["type"]);
        json!({
            "name": name, "in": "query", "required": is_required(name),
            "description": own["description"], "schema": {"type": kind},
        })
    };
    schema["properties"].as_object().into_iter().flatten().map(parameter).collect()
}

fn parameters(path: &str) -> Vec<Value> {
    let text = json!({"type": "string"});
    let all = [("id", text.clone()), ("name", text), ("position", json!({"type": "integer", "minimum": 0}))];
    let named = all.into_iter().filter(|(name, _)| path.contains(&format!("{{{name}}}")));
    named
        .map(|(name, schema)| json!({"name": name, "in": "path", "required": true, "schema": schema}))
        .collect()
}
