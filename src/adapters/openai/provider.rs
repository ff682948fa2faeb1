//! The providers that speak OpenAI's chat protocol, and how each differs.

/// How a reply's schema travels. A server ignores, without a word, the way that it lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    ResponseFormat,
    Tool,
}

pub struct Provider {
    pub name: &'static str,
    pub base_url: &'static str,
    pub default_model: Option<&'static str>,
    pub shape: Shape,
    /// The field that bounds a reply's length.
    pub limit_field: &'static str,
    /// It runs on the user's machine, so it needs no key.
    pub local: bool,
    /// Its replies give their cost in dollars.
    pub reports_cost: bool,
}

const fn hosted(name: &'static str, base_url: &'static str, default_model: &'static str) -> Provider {
    Provider { default_model: Some(default_model), local: false, ..local(name, base_url) }
}

const fn local(name: &'static str, base_url: &'static str) -> Provider {
    Provider {
        name,
        base_url,
        default_model: None,
        shape: Shape::ResponseFormat,
        limit_field: "max_tokens",
        local: true,
        reports_cost: false,
    }
}

/// In the order in which a key alone picks one.
pub const PROVIDERS: [Provider; 9] = [
    Provider { limit_field: "max_completion_tokens", ..hosted("openai", "https://api.openai.com/v1", "gpt-5.4-mini") },
    Provider { shape: Shape::Tool, ..hosted("anthropic", "https://api.anthropic.com/v1", "claude-sonnet-5") },
    hosted("gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "gemini-flash-latest"),
    hosted("groq", "https://api.groq.com/openai/v1", "openai/gpt-oss-120b"),
    hosted("xai", "https://api.x.ai/v1", "grok-4.7"),
    Provider { reports_cost: true, ..hosted("openrouter", "https://openrouter.ai/api/v1", "openai/gpt-5.4-mini") },
    local("ollama", "http://localhost:11434/v1"),
    // The server answers with the model that it has loaded, whatever the name.
    Provider { default_model: Some("default"), ..local("llamacpp", "http://localhost:8080/v1") },
    local("lmstudio", "http://localhost:1234/v1"),
];

impl Provider {
    pub fn key_variable(&self) -> String {
        format!("{}_API_KEY", self.name.to_uppercase())
    }

    pub fn url_variable(&self) -> String {
        format!("{}_BASE_URL", self.name.to_uppercase())
    }
}
