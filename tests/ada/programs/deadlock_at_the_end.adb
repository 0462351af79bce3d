--  Every run deadlocks, but only behind more states than a search can visit.
--  check: main :[deadlock free [F]]
--  status: 1
--  says: waits in its call of shelf.take
procedure Late is
   protected Shelf is
      entry Put;
      entry Take;
   private
      Count : Natural := 0;
   end Shelf;
   protected body Shelf is
      entry Put when Count < 50 is begin Count := Count + 1; end Put;
      entry Take when Count > 0 is begin Count := Count - 1; end Take;
   end Shelf;
   task type Maker (Items : Natural);
   task body Maker is begin for I in 1 .. Items loop Shelf.Put; end loop; end Maker;
   task type User (Items : Natural);
   task body User is begin for I in 1 .. Items loop Shelf.Take; end loop; end User;
   A : Maker (30); B : Maker (31); C : Maker (32);
   D : User (29); E : User (31); F : User (34);
begin
   null;
end Late;
