"""Where one body takes hold of another, or sits on it. It all follows from their rest poses and their skins."""
