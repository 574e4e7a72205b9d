% What was seen in each support image, one line a row, with the model's confidence in percent:
%   object(Image, Row, Object, Confidence)   property(Image, Row, Property, Confidence)
%   action(Image, Row, Action, Confidence)   participant(Image, Row, Object, Confidence)
% stake(Image, Weight) is what a wrong answer on the image costs. Both classes weigh the same in all.

% support-0.jpg
image(1). label(1,true). stake(1,1).
object(1,1,"cake",100). property(1,1,"red",100).
object(1,2,"cake",100). property(1,2,"red",100).
object(1,3,"cake",100). property(1,3,"blue",100).
object(1,4,"cat",100). property(1,4,"blue",100).
object(1,5,"cat",100). property(1,5,"red",100).

% support-1.jpg
image(2). label(2,false). stake(2,1).

% support-2.jpg
image(3). label(3,true). stake(3,1).
object(3,1,"cake",100). property(3,1,"red",100).
object(3,2,"cake",100). property(3,2,"red",100).
object(3,3,"cake",100). property(3,3,"red",100).
object(3,4,"cat",100). property(3,4,"green",100).
object(3,5,"cat",100). property(3,5,"green",100).

% support-3.jpg
image(4). label(4,false). stake(4,1).
object(4,1,"cake",100). property(4,1,"green",100).
object(4,2,"cake",100). property(4,2,"red",100).
object(4,3,"cake",100). property(4,3,"red",100).
object(4,4,"dog",100). property(4,4,"red",100).
object(4,5,"cat",100). property(4,5,"blue",100).
object(4,6,"cat",100). property(4,6,"blue",100).

% support-4.jpg
image(5). label(5,true). stake(5,1).
object(5,1,"cake",100). property(5,1,"red",100).
object(5,2,"cake",100). property(5,2,"red",100).

% support-5.jpg
image(6). label(6,false). stake(6,1).
object(6,1,"cake",100). property(6,1,"green",100).
object(6,2,"cake",100). property(6,2,"blue",100).
object(6,3,"dog",100). property(6,3,"red",100).
object(6,4,"cat",100). property(6,4,"red",100).

% support-6.jpg
image(7). label(7,true). stake(7,1).
object(7,1,"cake",100). property(7,1,"green",100).
object(7,2,"cake",100). property(7,2,"green",100).

% support-7.jpg
image(8). label(8,false). stake(8,1).
object(8,1,"cake",100). property(8,1,"red",100).
object(8,2,"cake",100). property(8,2,"green",100).
object(8,3,"dog",100). property(8,3,"blue",100).
object(8,4,"cat",100). property(8,4,"green",100).
object(8,5,"cat",100). property(8,5,"blue",100).

% support-8.jpg
image(9). label(9,true). stake(9,1).
object(9,1,"cake",100). property(9,1,"blue",100).
object(9,2,"cake",100). property(9,2,"red",100).

% support-9.jpg
image(10). label(10,false). stake(10,1).
object(10,1,"dog",100). property(10,1,"blue",100).

% support-10.jpg
image(11). label(11,true). stake(11,1).
object(11,1,"cake",100). property(11,1,"blue",100).
object(11,2,"cake",100). property(11,2,"red",100).

% support-11.jpg
image(12). label(12,false). stake(12,1).
object(12,1,"dog",100). property(12,1,"blue",100).
object(12,2,"cat",100). property(12,2,"red",100).
