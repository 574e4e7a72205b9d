% The meaning of the conditions in formulas. Search, check and predict all take it from here.
%
% Output: meets(Image, Scene, Condition), where the rows of objects stand in place of the condition's variables.
% Lengths are in thousandths of the image's width and height. An object without a box meets no condition on geometry.

% Input from facts.lp, beside the scenes that dsl.lp derives.
#defined box/6.      % box(Image, Row, Left, Top, Right, Bottom)

% Input from grammar.lp.
#defined step/3.         % step(Type, Step, Length), such as step(distance, "10%", 100)
#defined colour_word/1.  % colour_word(Property)

thing(Image, Scene, Row) :- head(Image, Scene, Row, _).
placed(Image, Scene, Row, Left, Top, Right, Bottom) :-
    thing(Image, Scene, Row), reads(Scene, objects, _), box(Image, Row, Left, Top, Right, Bottom).
centre(Image, Scene, Row, (Left + Right) / 2, (Top + Bottom) / 2) :- placed(Image, Scene, Row, Left, Top, Right, Bottom).
area(Image, Scene, Row, (Right - Left) * (Bottom - Top)) :- placed(Image, Scene, Row, Left, Top, Right, Bottom).

% Boxes are never exact. Edges this close meet, and centres this close to a line are on it.
#const edge_slack = 10.
#const line_slack = 30.

% One object.

meets(Image, Scene, any(Row)) :- primitive(any), thing(Image, Scene, Row).
meets(Image, Scene, is(Row, Object)) :- primitive(is), row(Image, Scene, Row, Object).
meets(Image, Scene, has(Row, Property)) :- primitive(has), tag(Image, Scene, Row, Property).

reach(Image, Scene, Row, ("left", X; "right", 1000 - X; "top", Y; "bottom", 1000 - Y)) :-
    primitive(in_part), centre(Image, Scene, Row, X, Y).
reach(Image, Scene, Row, ("middle", |X - Y| + |X + Y - 1000|)) :-  % twice the larger of |X - 500| and |Y - 500|
    primitive(in_part), centre(Image, Scene, Row, X, Y).
meets(Image, Scene, in_part(Row, Side, Share)) :-
    reach(Image, Scene, Row, (Side, Reach)), step(share, Share, Length), Reach < Length.

meets(Image, Scene, larger_than(Row, Size)) :-
    primitive(larger_than), area(Image, Scene, Row, Area), step(size, Size, Length), Area > Length ** 2.
meets(Image, Scene, smaller_than(Row, Size)) :-
    primitive(smaller_than), area(Image, Scene, Row, Area), step(size, Size, Length), Area <= Length ** 2.

% Two objects in space. Direction and distance are those of their centres.

meets(Image, Scene, left_of(One, Other)) :-
    primitive(left_of), centre(Image, Scene, One, X1, _), centre(Image, Scene, Other, X2, _), X1 < X2.
meets(Image, Scene, above(One, Other)) :-
    primitive(above), centre(Image, Scene, One, _, Y1), centre(Image, Scene, Other, _, Y2), Y1 < Y2.
meets(Image, Scene, larger(One, Other)) :-
    primitive(larger), area(Image, Scene, One, Area1), area(Image, Scene, Other, Area2), Area1 > Area2.

meets(Image, Scene, near(One, Other, Distance; Other, One, Distance)) :-
    primitive(near), centre(Image, Scene, One, X1, Y1), centre(Image, Scene, Other, X2, Y2), One < Other,
    step(distance, Distance, Length), (X1 - X2) ** 2 + (Y1 - Y2) ** 2 <= Length ** 2.

meets(Image, Scene, touching(One, Other)) :-
    primitive(touching), placed(Image, Scene, One, Left1, Top1, Right1, Bottom1),
    placed(Image, Scene, Other, Left2, Top2, Right2, Bottom2), One != Other,
    Left1 <= Right2 + edge_slack, Left2 <= Right1 + edge_slack, Top1 <= Bottom2 + edge_slack, Top2 <= Bottom1 + edge_slack.

meets(Image, Scene, inside(One, Other)) :-
    primitive(inside), placed(Image, Scene, One, Left1, Top1, Right1, Bottom1),
    placed(Image, Scene, Other, Left2, Top2, Right2, Bottom2),
    Left2 <= Left1 + edge_slack, Right1 <= Right2 + edge_slack, Top2 <= Top1 + edge_slack, Bottom1 <= Bottom2 + edge_slack,
    (Right1 - Left1) * (Bottom1 - Top1) < (Right2 - Left2) * (Bottom2 - Top2).

meets(Image, Scene, same_row(One, Other)) :-
    primitive(same_row), centre(Image, Scene, One, _, Y1), centre(Image, Scene, Other, _, Y2), One != Other,
    |Y1 - Y2| <= line_slack.
meets(Image, Scene, same_column(One, Other)) :-
    primitive(same_column), centre(Image, Scene, One, X1, _), centre(Image, Scene, Other, X2, _), One != Other,
    |X1 - X2| <= line_slack.

% Three objects are aligned if one is close to the line through the two that are farthest apart. Twice the area of
% their triangle is that distance times the longest side. Dividing before squaring keeps it within 32 bits.

in_line(Image, Scene, One, Two, Three) :-
    primitive(aligned), centre(Image, Scene, One, X1, Y1), centre(Image, Scene, Two, X2, Y2), One < Two,
    centre(Image, Scene, Three, X3, Y3), Two < Three,
    Side = |(X2 - X1) * (Y3 - Y1) - (X3 - X1) * (Y2 - Y1)| / line_slack, Side < 1415,
    #false : Side ** 2 > (X1 - X2) ** 2 + (Y1 - Y2) ** 2, Side ** 2 > (X1 - X3) ** 2 + (Y1 - Y3) ** 2,
             Side ** 2 > (X2 - X3) ** 2 + (Y2 - Y3) ** 2.
meets(Image, Scene, aligned(A, B, C; A, C, B; B, A, C; B, C, A; C, A, B; C, B, A)) :- in_line(Image, Scene, A, B, C).

% Two objects compared. An object that has no colour is neither like another in colour, nor unlike it.

meets(Image, Scene, same_kind(One, Other)) :-
    primitive(same_kind), head(Image, Scene, One, Kind), head(Image, Scene, Other, Kind), One != Other.
meets(Image, Scene, different_kind(One, Other)) :-
    primitive(different_kind), head(Image, Scene, One, Kind1), head(Image, Scene, Other, Kind2), Kind1 != Kind2.

coloured(Image, Scene, Row, Colour) :- colour_word(Colour), tag(Image, Scene, Row, Colour).
meets(Image, Scene, same_colour(One, Other)) :-
    primitive(same_colour), coloured(Image, Scene, One, Colour), coloured(Image, Scene, Other, Colour), One != Other.
meets(Image, Scene, different_colour(One, Other)) :-
    primitive(different_colour), coloured(Image, Scene, One, _), coloured(Image, Scene, Other, _),
    not coloured(Image, Scene, Other, Colour) : coloured(Image, Scene, One, Colour).
