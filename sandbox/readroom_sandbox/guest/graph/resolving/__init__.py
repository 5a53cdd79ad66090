"""Works out what a name stands for. `resolver` joins the other modules, which call each other."""
