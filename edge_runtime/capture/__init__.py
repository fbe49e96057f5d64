"""Where frames come from: image files, videos and folders."""
