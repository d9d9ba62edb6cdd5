# Inputs and settings for the rules of ../density_panels.smk.


def paper_settings(*keys):
    return {key: config["density_paper"][key] for key in keys}


def panel_of(function, keys={}, **arguments):
    """The settings for a call of "module:function" in optrisk.papers.density.panels."""
    function = f"optrisk.papers.density.panels.{function}"
    return tracked_call("density_paper/panel.py", function, arguments, keys)
