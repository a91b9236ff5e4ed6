"""From scores to figures. Nothing here touches a model."""
