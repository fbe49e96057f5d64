"""Where frames come from: image files, videos, folders and cameras."""
