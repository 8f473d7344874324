"""An override takes effect even where Python calls it equal to the declaration."""

from fanfold import App, Context


def test_a_config_changed_from_zero_to_false_reaches_the_worker(home):
    app = App("flags")

    @app.process("flag", config={"dry": [0]}).executor
    def flag(_, context: Context) -> str:
        return repr(context.config["dry"])

    harness = home(app)
    for value in (False, 0.0, 0):
        harness.configure("flag", config={"dry": [value]})
        assert harness.run("flag").output == repr([value])
