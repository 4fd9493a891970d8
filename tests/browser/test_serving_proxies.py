"""The dashboard under a URL prefix: behind nginx, in Jupyter Server, and on JupyterHub."""

import json
import os
import shutil

import pytest

from browser.client import fetch_url
from browser.servers import GDA_COMMAND, REPOSITORY_ROOT, SCRIPTS_DIRECTORY, find_free_port, run_server, wait_until
from gda_dashboard.server import SERVER_DIRECTORY

# The location block of docs/serving.md, in a configuration that needs no system directory.
NGINX_CONFIG = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  access_log off; client_body_temp_path body; proxy_temp_path proxy;
  fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
  server {{
    listen 127.0.0.1:{proxy_port};
    location /gda/ {{
      proxy_pass {upstream_url};
      proxy_http_version 1.1;
      proxy_set_header Upgrade $http_upgrade;
      proxy_set_header Connection $http_connection;
      proxy_buffering off;
      proxy_read_timeout 1h;
    }}
  }}
}}
"""
KERNEL_ID_SCRIPT = "JSON.parse(document.getElementById('jupyter-config-data').textContent).kernelId"


def require_program(name):
    path = shutil.which(name, path=os.pathsep.join([str(SCRIPTS_DIRECTORY), *os.get_exec_path(), "/usr/sbin"]))
    return path or (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


def make_jupyter_environment(directory):
    """Return variables that isolate Jupyter in `directory`, with the packaged configuration of the extension."""
    (config_directory := directory / "CONFIG").mkdir()
    shutil.copy(SERVER_DIRECTORY / "jupyter_server_config.json", config_directory)
    return {f"JUPYTER_{name}_DIR": str(directory / name) for name in ("CONFIG", "DATA", "RUNTIME")}


def assert_page_works(dashboard, prefix):
    """Check that the page at a link with dataset=moons computes, draws, and keeps its settings in the URL."""
    assert dashboard.find_element("dataset").locator("select").input_value() == "moons"
    edge_count = dashboard.get_text("edges")
    assert dashboard.set_control("n_neighbors", 20).get_text("edges") != edge_count
    assert dashboard.page.url.startswith(prefix) and "n_neighbors=20" in dashboard.page.url
    dashboard.open_tab("theory").page.locator("mjx-container").first.wait_for()
    dashboard.assert_no_empty_plot()


def assert_large_upload_works(dashboard, directory):
    rows = "".join(f"{k % 7}.{'0' * 300},{k % 5},{'ab'[k % 2]}\n" for k in range(40_000))
    (path := directory / "large.csv").write_text("x,y,label\n" + rows)
    assert path.stat().st_size > 10 * 2**20
    dashboard.open_tab("my-data").find_element("upload-source").locator("input").set_input_files(path)
    assert "40,000 known" in dashboard.wait_until_idle().get_text("summary-source")


def assert_leaving_stops_kernel(dashboard, base_url, token):
    kernel_url = f"{base_url}api/kernels/{dashboard.page.evaluate(KERNEL_ID_SCRIPT)}?token={token}"
    assert fetch_url(kernel_url)[0] == 200
    dashboard.leave_page()
    wait_until(lambda: fetch_url(kernel_url)[0] == 404, "the kernel to stop")


def test_gda_works_behind_nginx_that_forwards_or_strips_the_prefix(open_blank_page, tmp_path):
    nginx, proxy_port = require_program("nginx"), find_free_port()
    base_url = f"http://127.0.0.1:{proxy_port}/gda/"
    with run_server([*GDA_COMMAND, "--base-url", base_url], tmp_path) as server:
        token = server.read_token()
        assert f"{base_url}?token={token}" in server.read_log()
        assert fetch_url(f"{server.url}gda/gda/server/static/page.css", Host="example.edu")[0] == 200
        for upstream_url in (server.url.rstrip("/"), server.url):  # With a trailing slash, nginx strips the prefix.
            (tmp_path / "nginx.conf").write_text(NGINX_CONFIG.format(proxy_port=proxy_port, upstream_url=upstream_url))
            with run_server([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"], tmp_path, port=proxy_port):
                assert fetch_url(base_url)[0] == 403
                dashboard = open_blank_page().goto(f"{base_url}?dataset=moons&token={token}")
                assert_page_works(dashboard, base_url)
                assert token not in dashboard.page.url
                assert_leaving_stops_kernel(dashboard, base_url, token)
        assert "Traceback" not in server.read_log(), server.read_log()


def test_jupyter_server_serves_the_dashboard_and_renders_the_notebook_with_voila(open_blank_page, tmp_path):
    command = [SCRIPTS_DIRECTORY / "jupyter-server", *GDA_COMMAND[1:], "--ip=127.0.0.1", "--allow-root"]
    command += ["--ServerApp.base_url=/user/ada/", "--IdentityProvider.token=t"]
    with run_server(command, tmp_path, cwd=REPOSITORY_ROOT, env=make_jupyter_environment(tmp_path)) as server:
        base_url = f"{server.url}user/ada/"
        assert "password_input" in fetch_url(f"{base_url}gda/")[1]
        dashboard = open_blank_page()
        for path, query in (("gda/", "token=t&dataset=moons"), ("voila/render/dashboard/app.ipynb", "dataset=moons")):
            dashboard.goto(f"{base_url}{path}?{query}")
            assert_page_works(dashboard, base_url + path)
            assert "token" not in dashboard.page.url
            assert_large_upload_works(dashboard, tmp_path)
            assert_leaving_stops_kernel(dashboard, base_url, "t")


def test_jupyterhub_serves_the_dashboard_after_login(open_blank_page, tmp_path):
    hub, proxy = require_program("jupyterhub"), require_program("configurable-http-proxy")
    config = {
        "JupyterHub": {
            "authenticator_class": "dummy",
            "spawner_class": "simple",
            "hub_bind_url": f"http://127.0.0.1:{find_free_port()}",
        },
        "Authenticator": {"allow_all": True},
        "ConfigurableHTTPProxy": {"command": [proxy], "api_url": f"http://127.0.0.1:{find_free_port()}"},
        "SimpleLocalProcessSpawner": {"home_dir_template": str(tmp_path / "{username}")},
        "Spawner": {
            "cmd": [str(SCRIPTS_DIRECTORY / "jupyterhub-singleuser"), "--allow-root"],
            "environment": make_jupyter_environment(tmp_path),
            "env_keep": ["PATH", "PYTHONPATH", "GDA_CACHE", "GDA_COIL20_URL"],
            "http_timeout": 120,
        },
    }
    (tmp_path / "hub.json").write_text(json.dumps(config))
    env = {"NODE_PATH": "/usr/share/nodejs"}  # The modules of Debian's proxy, for another build of Node.js.
    with run_server([hub, "-f", "hub.json", "--ip=127.0.0.1", "--port={port}"], tmp_path, env=env) as server:
        wait_until(lambda: "JupyterHub is now running" in server.read_log(), "the hub")
        dashboard = open_blank_page()
        dashboard.page.goto(f"{server.url}hub/user-redirect/gda/?dataset=moons")
        dashboard.page.get_by_label("Username").fill("ada")
        dashboard.page.get_by_label("Username").press("Enter")
        dashboard.page.wait_for_url(f"{server.url}user/ada/gda/**")
        dashboard.errors.clear()  # Errors so far are those of the hub's own pages.
        assert_page_works(dashboard.wait_until_idle(), f"{server.url}user/ada/gda/")
        with dashboard.page.expect_response(lambda response: "api/kernels/" in response.url) as poll:
            pass
        assert poll.value.ok
        dashboard.leave_page()
        wait_until(lambda: "Kernel shutdown" in server.read_log(), "the kernel to stop")
