% The grammar shallow.vlp and its PCFG, for this task. The root of a program is at level 0.
% A cost is minus the natural logarithm of a production's probability p, in thousandths.

% The objective is accuracy. The higher priority comes first; equal ones add up.
priority(errors,2).
priority(probability,1).

% Constants: constant(Type, Level, Constant, Cost).
constant(image,2..4,img,0).                                  % p = 1
constant(object,1..3,"cake",167).                            % p = 0.846262
constant(object,1..3,"cat",1959).                            % p = 0.141044
constant(object,1..3,"dog",4367).                            % p = 0.0126939
constant(property,1..3,"blue",1430).                         % p = 0.23922
constant(property,1..3,"green",1771).                        % p = 0.170112
constant(property,1..3,"red",527).                           % p = 0.590667
term(Type, Level, Constant, Cost) :- constant(Type, Level, Constant, Cost).
member(Type, Constant) :- constant(Type, _, Constant, _).
word(Word) :- constant(_, _, Word, _), Word >= "", Word < f(0).  % the strings among them
member(scene, Scene) :- term(scene, _, Scene, _).
primitive(Name) :- production(_, Name, _).
primitive(Name) :- operator(_, Name, _).
#defined production/3. #defined operator/3. #defined result/3. #defined holds/2. #defined value/2.

% and : Bool -> Bool -> Bool
operator(0..1,and,1792).                                     % p = 0.166667
named(and,"and").
input(and,and(false,false),1,false). input(and,and(false,false),2,false).
input(and,and(false,true),1,false). input(and,and(false,true),2,true).
input(and,and(true,false),1,true). input(and,and(true,false),2,false).
input(and,and(true,true),1,true). input(and,and(true,true),2,true).

% exists_object : Scene -> Object -> Bool
production(0..1,exists_object,1792).                         % p = 0.166667
production(2,exists_object,1099).                            % p = 0.333333
term(bool, Level, exists_object(A, B), Cost + CostA + CostB) :-
    production(Level, exists_object, Cost), term(scene, Level + 1, A, CostA), term(object, Level + 1, B, CostB).
call(exists_object(A, B), "exists_object", (A; B)) :- needed(exists_object(A, B)).
true_of(exists_object(A, B), Image) :-
    needed(exists_object(A, B)), image(Image), holds(exists_object(A, B), Image).

% exists_object_with_property : Scene -> Object -> Property -> Bool
production(0..1,exists_object_with_property,1792).           % p = 0.166667
production(2,exists_object_with_property,1099).              % p = 0.333333
term(bool, Level, exists_object_with_property(A, B, C), Cost + CostA + CostB + CostC) :-
    production(Level, exists_object_with_property, Cost), term(scene, Level + 1, A, CostA), term(object, Level + 1, B, CostB), term(property, Level + 1, C, CostC).
call(exists_object_with_property(A, B, C), "exists_object_with_property", (A; B; C)) :- needed(exists_object_with_property(A, B, C)).
true_of(exists_object_with_property(A, B, C), Image) :-
    needed(exists_object_with_property(A, B, C)), image(Image), holds(exists_object_with_property(A, B, C), Image).

% exists_property : Scene -> Property -> Bool
production(0..1,exists_property,1792).                       % p = 0.166667
production(2,exists_property,1099).                          % p = 0.333333
term(bool, Level, exists_property(A, B), Cost + CostA + CostB) :-
    production(Level, exists_property, Cost), term(scene, Level + 1, A, CostA), term(property, Level + 1, B, CostB).
call(exists_property(A, B), "exists_property", (A; B)) :- needed(exists_property(A, B)).
true_of(exists_property(A, B), Image) :-
    needed(exists_property(A, B)), image(Image), holds(exists_property(A, B), Image).

% get_actions : Image -> Scene
production(1..3,get_actions,693).                            % p = 0.5
term(scene, Level, get_actions(A), Cost + CostA) :-
    production(Level, get_actions, Cost), term(image, Level + 1, A, CostA).
call(get_actions(A), "get_actions", (A)) :- needed(get_actions(A)).

% get_objects : Image -> Scene
production(1..3,get_objects,693).                            % p = 0.5
term(scene, Level, get_objects(A), Cost + CostA) :-
    production(Level, get_objects, Cost), term(image, Level + 1, A, CostA).
call(get_objects(A), "get_objects", (A)) :- needed(get_objects(A)).

% not : Bool -> Bool
operator(0..1,not_,1792).                                    % p = 0.166667
named(not_,"not").
input(not_,not_(false),1,false).
input(not_,not_(true),1,true).

% or : Bool -> Bool -> Bool
operator(0..1,or,1792).                                      % p = 0.166667
named(or,"or").
input(or,or(false,false),1,false). input(or,or(false,false),2,false).
input(or,or(false,true),1,false). input(or,or(false,true),2,true).
input(or,or(true,false),1,true). input(or,or(true,false),2,false).
input(or,or(true,true),1,true). input(or,or(true,true),2,true).
