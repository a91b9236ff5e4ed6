"""The provider of Hugging Face models. Only this folder runs them, with torch and transformers."""
