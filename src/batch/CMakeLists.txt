corbel_module(batch . corbel_solver)
corbel_ship(batch)
