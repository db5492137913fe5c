//! CEL over JSON, in the dialect that Flux and Kubernetes use.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use serde_json::Value;

static DIALECT: LazyLock<Arc<cel::Env>> = LazyLock::new(|| {
    let mut env = cel::Env::stdlib().with_optional_support(true);
    env.add_extension(cel::extensions::strings).expect("the extension is added once");
    Arc::new(env)
});

/// An expression that should be true or false.
pub struct Predicate(cel::Program);

impl Predicate {
    pub fn compile(source: &str) -> Result<Self, String> {
        DIALECT.compile(source).map(Self).map_err(|error| error.to_string())
    }

    pub fn mentions(&self, variable: &str) -> bool {
        self.0.references().has_variable(variable)
    }

    /// An error completes "the expression …".
    pub fn holds<'a>(&self, variables: impl IntoIterator<Item = (&'a str, &'a Value)>) -> Result<bool, String> {
        let mut context = cel::Context::with_env(DIALECT.clone());
        for (name, json) in variables {
            context.add_variable_from_value(name, value(json));
        }
        match self.0.execute(&context) {
            Ok(cel::Value::Bool(holds)) => Ok(holds),
            Ok(other) => Err(format!("gives a {}, not true or false", other.type_of())),
            Err(error) => Err(format!("fails ({error})")),
        }
    }
}

/// Whole numbers become `int`. The generic conversion makes them `uint`, which cannot be added to a literal.
fn value(json: &Value) -> cel::Value {
    match json {
        Value::Null => cel::Value::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_i64().map_or_else(|| number.as_f64().unwrap_or_default().into(), Into::into),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items.iter().map(value).collect::<Vec<_>>().into(),
        Value::Object(fields) => {
            fields.iter().map(|(key, field)| (key.clone(), value(field))).collect::<HashMap<_, _>>().into()
        }
    }
}
