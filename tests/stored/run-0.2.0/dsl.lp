% The meaning of the built-in primitives. Search, check and predict all take it from here.
%
% Output, for a Call whose arguments are values:
%   holds(Call, Image)          a Bool primitive is true of the image
%   value(Call, Image, Value)   any other primitive has this result; an Int with no atom is 0
%   holds(Call), value(Call, Value)   the same, for a primitive that does not look at the image

% Input from facts.lp: the rows that were seen, each with the model's confidence in percent.
#defined object/4.       % object(Image, Row, Object, Confidence)
#defined property/4.     % property(Image, Row, Property, Confidence)
#defined action/4.       % action(Image, Row, Action, Confidence)
#defined participant/4.  % participant(Image, Row, Object, Confidence)

% Input from grammar.lp.
#defined primitive/1.    % primitive(Name): it is in use
#defined member/2.       % member(Type, Value)
#defined is_a/2.         % is_a(Word, Kind): background knowledge

% Scenes. A scene is rows, each a head and its tags: the facts of which the model is sure enough.

reads(get_objects(img), objects, 50) :- member(scene, get_objects(img)).
reads(get_actions(img), actions, 50) :- member(scene, get_actions(img)).
reads(get_objects_at(img, Least), objects, Least) :- member(scene, get_objects_at(img, Least)).
reads(get_actions_at(img, Least), actions, Least) :- member(scene, get_actions_at(img, Least)).

head(Image, Scene, Row, Head) :-
    reads(Scene, objects, Least), object(Image, Row, Head, Confidence), Confidence >= Least.
head(Image, Scene, Row, Head) :-
    reads(Scene, actions, Least), action(Image, Row, Head, Confidence), Confidence >= Least.

tag(Image, Scene, Row, Tag) :-
    reads(Scene, objects, Least), property(Image, Row, Tag, Confidence), Confidence >= Least,
    head(Image, Scene, Row, _).
tag(Image, Scene, Row, Tag) :-
    reads(Scene, actions, Least), participant(Image, Row, Tag, Confidence), Confidence >= Least,
    head(Image, Scene, Row, _).

% A row answers to its head, and a word to each kind that it belongs to.
row(Image, Scene, Row, Head) :- head(Image, Scene, Row, Head).
row(Image, Scene, Row, Kind) :- is_a(Head, Kind), head(Image, Scene, Row, Head).
tag(Image, Scene, Row, Kind) :- is_a(Tag, Kind), tag(Image, Scene, Row, Tag).

% Existence.

holds(exists_object(Scene, Object), Image) :-
    primitive(exists_object), row(Image, Scene, _, Object).

holds(exists_action(Scene, Action), Image) :-
    primitive(exists_action), row(Image, Scene, _, Action).

holds(exists_property(Scene, Property), Image) :-
    primitive(exists_property), tag(Image, Scene, _, Property).

holds(exists_object_with_property(Scene, Object, Property), Image) :-
    primitive(exists_object_with_property), row(Image, Scene, Row, Object), tag(Image, Scene, Row, Property).

holds(exists_action_with_object(Scene, Action, Object), Image) :-
    primitive(exists_action_with_object), row(Image, Scene, Row, Action), tag(Image, Scene, Row, Object).

holds(exists_properties(Scene, First, Second), Image) :-
    primitive(exists_properties), tag(Image, Scene, Row, First), tag(Image, Scene, Row, Second), First != Second.

holds(exists_object_with_properties(Scene, Object, First, Second), Image) :-
    primitive(exists_object_with_properties), row(Image, Scene, Row, Object),
    tag(Image, Scene, Row, First), tag(Image, Scene, Row, Second), First != Second.

% Counts of rows. Only those above 0 are ground.

value(count_object_in_img(Scene, Object), Image, Count) :-
    primitive(count_object_in_img), row(Image, Scene, _, Object),
    Count = #count { Row : row(Image, Scene, Row, Object) }.

value(count_objects_with_property(Scene, Property), Image, Count) :-
    primitive(count_objects_with_property), tag(Image, Scene, _, Property),
    Count = #count { Row : tag(Image, Scene, Row, Property) }.

value(count_all_objects(Scene), Image, Count) :-
    primitive(count_all_objects), head(Image, Scene, _, _),
    Count = #count { Row : head(Image, Scene, Row, _) }.

of_one_type(Image, Scene, Count) :-
    primitive(max_objects_of_same_type), head(Image, Scene, _, Head),
    Count = #count { Row : head(Image, Scene, Row, Head) }.
value(max_objects_of_same_type(Scene), Image, Most) :-
    of_one_type(Image, Scene, _), Most = #max { Count : of_one_type(Image, Scene, Count) }.

% Comparisons and operators.

holds(gt(Left, Right)) :- primitive(gt), member(int, Left), member(int, Right), Left > Right.
holds(eq(Number, Number)) :- primitive(eq), member(int, Number).

holds(not_(false)).
holds(and(true, true)).
holds(or(true, true; true, false; false, true)).
holds(xor(true, false; false, true)).
