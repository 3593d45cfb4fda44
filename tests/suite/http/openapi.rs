//! The OpenAPI document, held against what the server really sends.

use serde_json::{Value, json};

use super::server::{CITIES, Events, Server, TOKEN, text};

/// The keywords that the document uses. A field that it does not describe is a mismatch too.
fn fits(value: &Value, schema: &Value, document: &Value) -> bool {
    let fits = |value, schema| fits(value, schema, document);
    if let Some(name) = schema["$ref"].as_str() {
        return fits(value, document.pointer(&name[1..]).unwrap());
    }
    if let Some(choices) = schema["oneOf"].as_array().or(schema["anyOf"].as_array()) {
        return choices.iter().any(|choice| fits(value, choice));
    }
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if !number.is_f64() => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    let list = |list: &'_ Value| list.as_array().cloned().unwrap_or_default();
    let describes = |(key, field): (&String, &Value)| {
        schema["properties"].get(key).is_some_and(|part| self::fits(field, part, document))
    };
    schema.get("type").is_none_or(|kinds| kinds == kind || list(kinds).contains(&kind.into()))
        && schema.get("const").is_none_or(|only| only == value)
        && schema.get("enum").is_none_or(|all| list(all).contains(value))
        && list(&schema["required"]).iter().all(|key| value.get(text(key)).is_some())
        && list(value).iter().all(|item| self::fits(item, &schema["items"], document))
        && (schema.get("properties").is_none() || value.as_object().unwrap().iter().all(describes))
}

#[tokio::test]
async fn every_path_answers_as_the_document_says() {
    let server = Server::start("[access]\nadmins = ['default']").await;
    let document: Value = server.get_as("none", "/openapi.json").await.json().await.unwrap();
    let mut events =
        Events::of(server.post("/v1/report").bearer_auth(TOKEN).json(&json!({"topic": "weekly"}))).await;
    let report = events.answer().await;

    let asking = &document["paths"]["/v1/ask"]["post"];
    let schema_of = |body: &Value, media_type: &str| body["content"][media_type]["schema"].clone();
    let request = schema_of(&asking["requestBody"], "application/json");
    assert!(fits(&json!({"question": CITIES}), &request, &document));
    assert!(!fits(&json!({"conversation": "c"}), &request, &document));
    assert!(fits(
        &server.ask(CITIES).await,
        &schema_of(&asking["responses"]["200"], "application/json"),
        &document
    ));
    let schema = schema_of(&asking["responses"]["200"], "text/event-stream");
    for (name, data) in &events.seen {
        assert!(fits(&json!({"event": name, "data": data}), &schema, &document), "{name}: {data}");
        assert!(!fits(&json!({"event": name, "data": {}}), &schema, &document), "{name}");
    }

    let paths = document["paths"].as_object().unwrap();
    for (path, operation) in paths.iter().filter_map(|(path, item)| Some((path, item.get("get")?))) {
        let path = path.replace("{id}", text(&report["id"])).replace("{position}", "1");
        let path = path.replace("{name}", text(&report["conversation"]));
        let is_open = operation["security"] == json!([]);
        assert_eq!(server.get_as("none", &path).await.status() == 401, !is_open, "{path}");
        let response = server.get(&path).await;
        assert_eq!(response.status(), 200, "{path}");
        let (media_type, body) =
            operation["responses"]["200"]["content"].as_object().unwrap().iter().next().unwrap();
        assert!(response.headers()["content-type"].to_str().unwrap().starts_with(media_type), "{path}");
        if let Some(schema) = body.get("schema") {
            assert!(fits(&response.json().await.unwrap(), schema, &document), "{path}");
        }
    }
}
