from edge_runtime.cli.main import start

start()
