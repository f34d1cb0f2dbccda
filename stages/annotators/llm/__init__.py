"""The Anthropic and OpenAI annotators."""
