% Bounds and reductions. Without this file the optimum is the same, and clingo takes longer to find it.
% It holds only for the other files as they were written: DELETE IT AFTER EDITING ANY OF THEM.
presolved.

% bound(Priority, Penalty) is the best rule known. budget(Tests, Cost) limits any rule that is as good.
budget(3,12395).
bound(2,0).
bound(1,12395).

% survivor(Level, Test): the cheapest test of each truth table, if a rule within the bound can use it.
survivor((0;1;2),exists_object(get_objects(img),"cake")).
survivor((0;1;2),exists_property(get_objects(img),"red")).
survivor((0;1;2),exists_object_with_property(get_objects(img),"cake","red")).
survivor((0;1;2),exists_property(get_objects(img),"blue")).
survivor((0;1;2),exists_property(get_objects(img),"green")).
survivor((0;1;2),exists_object_with_property(get_objects(img),"cake","green")).
survivor((0;1;2),exists_object(get_objects(img),"dog")).

% team(Team, Test): the affordable sets of tests that tell the classes apart well enough.
team(1,(exists_object(get_objects(img),"cake"); exists_property(get_objects(img),"red"); exists_object_with_property(get_objects(img),"cake","green"))).
team(2,(exists_object(get_objects(img),"cake"); exists_property(get_objects(img),"blue"); exists_property(get_objects(img),"green"))).
team(3,(exists_object(get_objects(img),"cake"); exists_object(get_objects(img),"dog"))).
team(4,(exists_property(get_objects(img),"red"); exists_object_with_property(get_objects(img),"cake","red"); exists_object_with_property(get_objects(img),"cake","green"))).

% stands_for(Example, Image): images on which all the survivors agree are one example.
stands_for(1,(1;9;11)).
stands_for(2,(2)).
stands_for(3,(3)).
stands_for(4,(4;8)).
stands_for(5,(5)).
stands_for(6,(6)).
stands_for(7,(7)).
stands_for(10,(10)).
stands_for(12,(12)).
