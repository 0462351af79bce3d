--  The predefined library, as far as it is modelled. Each unit follows a line of three dashes and its name.
--
--  A subprogram without a body has no effect. Its results are not modelled, but lie within their subtypes. Nor are the
--  values of a private type without a full declaration. Only this file may use two attributes: T'Chosen is any value of
--  T, and E'Is_Expected says whether to raise an exception that only bad input would. A name that ends in two
--  underscores is not legal Ada, so it cannot hide one of the program's.

--- Standard
package Standard is
   type Integer is range -2 ** 31 .. 2 ** 31 - 1;
   subtype Natural is Integer range 0 .. Integer'Last;
   subtype Positive is Integer range 1 .. Integer'Last;
   type Short_Short_Integer is range -2 ** 7 .. 2 ** 7 - 1;
   type Short_Integer is range -2 ** 15 .. 2 ** 15 - 1;
   type Long_Integer is range -9223372036854775807 - 1 .. 9223372036854775807;
   type Long_Long_Integer is range -9223372036854775807 - 1 .. 9223372036854775807;
   type Float is digits 6;
   type Short_Float is digits 6;
   type Long_Float is digits 15;
   type Long_Long_Float is digits 18;
   type Duration is delta 0.000000001 range -9223372036.0 .. 9223372036.0;
   type String is array (Positive range <>) of Character;
   type Wide_String is array (Positive range <>) of Wide_Character;
   type Wide_Wide_String is array (Positive range <>) of Wide_Wide_Character;
   package ASCII is end ASCII;
end Standard;

--- Ada
package Ada is end Ada;

--- GNAT
package GNAT is end GNAT;

--- System
package System is
   subtype Any_Priority is Integer range 0 .. 98;
   subtype Priority is Any_Priority range 0 .. 97;
   subtype Interrupt_Priority is Any_Priority range 98 .. 98;
   Default_Priority : constant Priority := 48;
end System;

--- Interfaces
package Interfaces is
   type Integer_8 is range -2 ** 7 .. 2 ** 7 - 1;
   type Integer_16 is range -2 ** 15 .. 2 ** 15 - 1;
   type Integer_32 is range -2 ** 31 .. 2 ** 31 - 1;
   type Integer_64 is range -9223372036854775807 - 1 .. 9223372036854775807;
   type Unsigned_8 is mod 2 ** 8;
   type Unsigned_16 is mod 2 ** 16;
   type Unsigned_32 is mod 2 ** 32;
end Interfaces;

--- Ada.Assertions
package Ada.Assertions is
   procedure Assert (Check : Boolean; Message : String := "");
end Ada.Assertions;
package body Ada.Assertions is
   procedure Assert (Check : Boolean; Message : String := "") is
   begin
      if not Check then raise Assertion_Error; end if;
   end Assert;
end Ada.Assertions;

--- Ada.Unchecked_Deallocation
--  The object lives on, so a later use of it is not noticed.
generic
   type Object (<>) is limited private;
   type Name is access Object;
procedure Ada.Unchecked_Deallocation (X : in out Name);
procedure Ada.Unchecked_Deallocation (X : in out Name) is begin X := null; end Ada.Unchecked_Deallocation;

--- Ada.Command_Line
package Ada.Command_Line is
   type Exit_Status is range -2 ** 31 .. 2 ** 31 - 1;
   Success : constant Exit_Status := 0;
   Failure : constant Exit_Status := 1;
   function Argument_Count return Natural;
   function Command_Name return String;
   function Argument (Number : Positive) return String is
     (if Number > Argument_Count then raise Constraint_Error else Command_Name);
   procedure Set_Exit_Status (Code : Exit_Status);
end Ada.Command_Line;

--- Ada.Exceptions
package Ada.Exceptions is
   function Exception_Name (X : Exception_Occurrence) return String;
   function Exception_Message (X : Exception_Occurrence) return String;
   function Exception_Information (X : Exception_Occurrence) return String;
end Ada.Exceptions;

--- Ada.IO_Exceptions
package Ada.IO_Exceptions is
   Status_Error, Mode_Error, Name_Error, Use_Error, Device_Error, End_Error, Data_Error, Layout_Error : exception;
end Ada.IO_Exceptions;

--- Ada.Text_IO
with Ada.IO_Exceptions;
package Ada.Text_IO is
   type File_Type is limited private;
   type Count is range 0 .. 2 ** 31 - 1;
   subtype Positive_Count is Count range 1 .. Count'Last;
   subtype Field is Integer range 0 .. 255;
   subtype Number_Base is Integer range 2 .. 16;
   type Type_Set is (Lower_Case, Upper_Case);
   End_Error : exception renames Ada.IO_Exceptions.End_Error;
   Data_Error : exception renames Ada.IO_Exceptions.Data_Error;
   Layout_Error : exception renames Ada.IO_Exceptions.Layout_Error;

   function Standard_Output return File_Type;
   function Standard_Error return File_Type;
   function Current_Output return File_Type;
   function Current_Error return File_Type;
   procedure Put (Item : Character);
   procedure Put (Item : String);
   procedure Put_Line (Item : String);
   procedure New_Line (Spacing : Positive_Count := 1);
   procedure Put (File : File_Type; Item : Character);
   procedure Put (File : File_Type; Item : String);
   procedure Put_Line (File : File_Type; Item : String);
   procedure New_Line (File : File_Type; Spacing : Positive_Count := 1);
   procedure New_Page;
   procedure Flush;
   procedure Flush (File : File_Type);
   procedure Set_Col (To : Positive_Count);
   procedure Set_Line (To : Positive_Count);
   function Col return Positive_Count;
   function Line return Positive_Count;

   procedure Get (Item : out Character);
   procedure Get_Immediate (Item : out Character);
   procedure Get_Immediate (Item : out Character; Available : out Boolean);
   function Get_Line return String;
   procedure Get_Line (Item : out String; Last : out Natural);
   procedure Skip_Line (Spacing : Positive_Count := 1);
   function End_Of_File return Boolean is (Boolean'Chosen);
   function End_Of_Line return Boolean is (Boolean'Chosen);

   generic
      type Num is range <>;
   package Integer_IO is
      Default_Width : Field := 11;
      Default_Base : Number_Base := 10;
      procedure Put (Item : Num; Width : Field := 0; Base : Number_Base := 10);
      procedure Put (File : File_Type; Item : Num; Width : Field := 0; Base : Number_Base := 10);
      procedure Put (To : out String; Item : Num; Base : Number_Base := 10);
      procedure Get (Item : out Num; Width : Field := 0);
   end Integer_IO;
   generic package Modular_IO renames Integer_IO;

   generic
      type Num is digits <>;
   package Float_IO is
      Default_Fore, Default_Aft, Default_Exp : Field := 2;
      procedure Put (Item : Num; Fore, Aft, Exp : Field := 0);
      procedure Put (File : File_Type; Item : Num; Fore, Aft, Exp : Field := 0);
      procedure Put (To : out String; Item : Num; Aft, Exp : Field := 0);
      procedure Get (Item : out Num; Width : Field := 0);
   end Float_IO;
   generic package Fixed_IO renames Float_IO;
   generic package Decimal_IO renames Float_IO;

   generic
      type Enum is (<>);
   package Enumeration_IO is
      Default_Width : Field := 0;
      Default_Setting : Type_Set := Upper_Case;
      procedure Put (Item : Enum; Width : Field := 0; Set : Type_Set := Upper_Case);
      procedure Put (File : File_Type; Item : Enum; Width : Field := 0; Set : Type_Set := Upper_Case);
      procedure Get (Item : out Enum);
   end Enumeration_IO;
private
   function Typed__ return String;
   procedure Fill__ (Item : out String);
   function Not_Known__ return Boolean;
end Ada.Text_IO;
package body Ada.Text_IO is
   procedure Read is
   begin
      if End_Error'Is_Expected and then Boolean'Chosen then raise End_Error; end if;
   end Read;
   procedure Read_Value is
   begin
      Read;
      if Data_Error'Is_Expected and then Boolean'Chosen then raise Data_Error; end if;
   end Read_Value;

   procedure Get (Item : out Character) is begin Read; Item := Character'Chosen; end Get;
   procedure Get_Immediate (Item : out Character) is begin Get (Item); end Get_Immediate;
   procedure Get_Immediate (Item : out Character; Available : out Boolean) is
   begin
      Get (Item);
      Available := Boolean'Chosen;
   end Get_Immediate;
   function Get_Line return String is begin Read; return Typed__; end Get_Line;
   procedure Get_Line (Item : out String; Last : out Natural) is
      subtype Extent is Natural range Item'First - 1 .. Item'Last;
   begin
      Read;
      Fill__ (Item);
      Last := Extent'Chosen;
   end Get_Line;
   procedure Skip_Line (Spacing : Positive_Count := 1) is begin Read; end Skip_Line;

   package body Integer_IO is
      procedure Put (To : out String; Item : Num; Base : Number_Base := 10) is
      begin
         if Base /= 10 and then Not_Known__ then raise Layout_Error; end if;
         if Num'Image (Item)'Length - Boolean'Pos (Item >= 0) > To'Length then raise Layout_Error; end if;
         Fill__ (To);
      end Put;
      procedure Get (Item : out Num; Width : Field := 0) is begin Read_Value; Item := Num'Chosen; end Get;
   end Integer_IO;

   package body Float_IO is
      function Any__ return Num;
      procedure Put (To : out String; Item : Num; Aft, Exp : Field := 0) is
      begin
         if Not_Known__ then raise Layout_Error; end if;
         Fill__ (To);
      end Put;
      procedure Get (Item : out Num; Width : Field := 0) is begin Read_Value; Item := Any__; end Get;
   end Float_IO;

   package body Enumeration_IO is
      procedure Get (Item : out Enum) is begin Read_Value; Item := Enum'Chosen; end Get;
   end Enumeration_IO;
end Ada.Text_IO;

--- Text_IO
with Ada.Text_IO;
package Text_IO renames Ada.Text_IO;

--- Ada.Wide_Text_IO
package Ada.Wide_Text_IO is
   procedure Put (Item : Wide_Character);
   procedure Put (Item : Wide_String);
   procedure Put_Line (Item : Wide_String);
   procedure New_Line (Spacing : Positive := 1);
end Ada.Wide_Text_IO;

--- GNAT.IO
package GNAT.IO is
   procedure Put (X : Integer);
   procedure Put (C : Character);
   procedure Put (S : String);
   procedure Put_Line (S : String);
   procedure New_Line (Spacing : Positive := 1);
end GNAT.IO;

--- Ada.Integer_Text_IO
with Ada.Text_IO;
package Ada.Integer_Text_IO is new Ada.Text_IO.Integer_IO (Integer);

--- Ada.Short_Integer_Text_IO
with Ada.Text_IO;
package Ada.Short_Integer_Text_IO is new Ada.Text_IO.Integer_IO (Short_Integer);

--- Ada.Long_Integer_Text_IO
with Ada.Text_IO;
package Ada.Long_Integer_Text_IO is new Ada.Text_IO.Integer_IO (Long_Integer);

--- Ada.Long_Long_Integer_Text_IO
with Ada.Text_IO;
package Ada.Long_Long_Integer_Text_IO is new Ada.Text_IO.Integer_IO (Long_Long_Integer);

--- Ada.Float_Text_IO
with Ada.Text_IO;
package Ada.Float_Text_IO is new Ada.Text_IO.Float_IO (Float);

--- Ada.Long_Float_Text_IO
with Ada.Text_IO;
package Ada.Long_Float_Text_IO is new Ada.Text_IO.Float_IO (Long_Float);

--- Ada.Characters
package Ada.Characters is end Ada.Characters;

--- Ada.Characters.Latin_1
package Ada.Characters.Latin_1 is end Ada.Characters.Latin_1;

--- Ada.Characters.Handling
package Ada.Characters.Handling is
   function Any__ return Character;
   function Is_Digit (Item : Character) return Boolean is (Item in '0' .. '9');
   function To_Upper (Item : Character) return Character is
     (if Character'Pos (Item) in 97 .. 122 | 224 .. 246 | 248 .. 254 then Character'Val (Character'Pos (Item) - 32)
      else Item);
   function To_Lower (Item : Character) return Character is
     (if Character'Pos (Item) in 65 .. 90 | 192 .. 214 | 216 .. 222 then Character'Val (Character'Pos (Item) + 32)
      else Item);
   function To_Upper (Item : String) return String is (1 .. Item'Length => Any__);
   function To_Lower (Item : String) return String is (1 .. Item'Length => Any__);
end Ada.Characters.Handling;

--- Ada.Strings
package Ada.Strings is
   Length_Error, Pattern_Error, Index_Error : exception;
   type Alignment is (Left, Right, Center);
   type Trim_End is (Left, Right, Both);
   type Direction is (Forward, Backward);
end Ada.Strings;

--- Ada.Strings.Fixed
package Ada.Strings.Fixed is
   function Any__ return Character;
   function Index (Source, Pattern : String; Going : Direction := Forward) return Natural;
   function Trim (Source : String; Side : Trim_End) return String;
   procedure Trim (Source : in out String; Side : Trim_End; Justify : Alignment := Left; Pad : Character := ' ');
   function Head (Source : String; Count : Natural; Pad : Character := ' ') return String is (1 .. Count => Any__);
   function Tail (Source : String; Count : Natural; Pad : Character := ' ') return String is (1 .. Count => Any__);
   function "*" (Left : Natural; Right : Character) return String is (1 .. Left => Right);
   function "*" (Left : Natural; Right : String) return String;
end Ada.Strings.Fixed;

--- Ada.Strings.Unbounded
package Ada.Strings.Unbounded is
   type Unbounded_String is private;
   function Null_Unbounded_String return Unbounded_String;
   function To_Unbounded_String (Source : String) return Unbounded_String;
   function To_String (Source : Unbounded_String) return String;
   function Length (Source : Unbounded_String) return Natural;
   procedure Set_Unbounded_String (Target : out Unbounded_String; Source : String);
   procedure Append (Source : in out Unbounded_String; New_Item : Unbounded_String);
   procedure Append (Source : in out Unbounded_String; New_Item : String);
   procedure Append (Source : in out Unbounded_String; New_Item : Character);
   function "&" (Left, Right : Unbounded_String) return Unbounded_String;
   function "&" (Left : Unbounded_String; Right : String) return Unbounded_String;
   function "&" (Left : String; Right : Unbounded_String) return Unbounded_String;
   function "&" (Left : Unbounded_String; Right : Character) return Unbounded_String;
   function "&" (Left : Character; Right : Unbounded_String) return Unbounded_String;
   function "*" (Left : Natural; Right : Character) return Unbounded_String;
   function "*" (Left : Natural; Right : String) return Unbounded_String;
   function "=" (Left : Unbounded_String; Right : String) return Boolean;
   function "=" (Left : String; Right : Unbounded_String) return Boolean;
   function "<" (Left, Right : Unbounded_String) return Boolean;
   function Index (Source : Unbounded_String; Pattern : String; Going : Direction := Forward) return Natural;
   function Trim (Source : Unbounded_String; Side : Trim_End) return Unbounded_String;
   procedure Trim (Source : in out Unbounded_String; Side : Trim_End);
   function Head (Source : Unbounded_String; Count : Natural; Pad : Character := ' ') return Unbounded_String;
   function Tail (Source : Unbounded_String; Count : Natural; Pad : Character := ' ') return Unbounded_String;
   function Element (Source : Unbounded_String; Index : Positive) return Character is (To_String (Source) (Index));
   function Slice (Source : Unbounded_String; Low : Positive; High : Natural) return String is
     (if High > Length (Source) then raise Index_Error else To_String (Source));
end Ada.Strings.Unbounded;

--- Ada.Text_IO.Unbounded_IO
with Ada.Strings.Unbounded; use Ada.Strings.Unbounded;
package Ada.Text_IO.Unbounded_IO is
   procedure Put (Item : Unbounded_String);
   procedure Put_Line (Item : Unbounded_String);
   function Get_Line return Unbounded_String is (To_Unbounded_String (Ada.Text_IO.Get_Line));
end Ada.Text_IO.Unbounded_IO;

--- Ada.Strings.Unbounded.Text_IO
with Ada.Text_IO.Unbounded_IO;
package Ada.Strings.Unbounded.Text_IO renames Ada.Text_IO.Unbounded_IO;

--- Ada.Calendar
package Ada.Calendar is
   type Time is private;
   subtype Year_Number is Integer range 1901 .. 2399;
   subtype Month_Number is Integer range 1 .. 12;
   subtype Day_Number is Integer range 1 .. 31;
   subtype Day_Duration is Duration range 0.0 .. 86_400.0;
   subtype Elapsed__ is Duration range -1.0E6 .. 1.0E6;
   Time_Error : exception;
   function Clock return Time;
   function Year (Date : Time) return Year_Number;
   function Month (Date : Time) return Month_Number;
   function Day (Date : Time) return Day_Number;
   function Seconds (Date : Time) return Day_Duration;
   procedure Split
     (Date : Time; Year : out Year_Number; Month : out Month_Number; Day : out Day_Number; Seconds : out Day_Duration);
   function Time_Of (Year : Year_Number; Month : Month_Number; Day : Day_Number; Seconds : Day_Duration := 0.0)
     return Time is (if Day > 28 and then Clock < Clock then raise Time_Error else Clock);
   function "+" (Left : Time; Right : Duration) return Time is
     (if abs Right > 2.2E9 and then Clock < Clock then raise Time_Error else Left);
   function "+" (Left : Duration; Right : Time) return Time is (Right + Left);
   function "-" (Left : Time; Right : Duration) return Time is (Left + Right);
   function "-" (Left, Right : Time) return Elapsed__;
end Ada.Calendar;

--- Calendar
with Ada.Calendar;
package Calendar renames Ada.Calendar;

--- Ada.Calendar.Formatting
package Ada.Calendar.Formatting is
   subtype Hour_Number is Natural range 0 .. 23;
   subtype Minute_Number is Natural range 0 .. 59;
   subtype Second_Number is Natural range 0 .. 59;
   subtype Second_Duration is Day_Duration range 0.0 .. 1.0;
   function Hour (Date : Time) return Hour_Number;
   function Minute (Date : Time) return Minute_Number;
   function Second (Date : Time) return Second_Number;
   function Sub_Second (Date : Time) return Second_Duration;
   function Image (Date : Time; Include_Time_Fraction : Boolean := False) return String;
   function Image (Elapsed_Time : Duration; Include_Time_Fraction : Boolean := False) return String;
end Ada.Calendar.Formatting;

--- Ada.Real_Time
package Ada.Real_Time is
   type Time is private;
   type Time_Span is private;
   type Seconds_Count is range -2 ** 62 .. 2 ** 62;
   subtype Elapsed__ is Duration range -1.0E6 .. 1.0E6;
   function Clock return Time;
   function Time_First return Time;
   function Time_Last return Time;
   function Tick return Time_Span;
   function Time_Span_First return Time_Span;
   function Time_Span_Last return Time_Span;
   function Time_Span_Zero return Time_Span;
   function Time_Span_Unit return Time_Span;
   function To_Duration (TS : Time_Span) return Elapsed__;
   function To_Time_Span (D : Duration) return Time_Span;
   function Nanoseconds (NS : Integer) return Time_Span;
   function Microseconds (US : Integer) return Time_Span;
   function Milliseconds (MS : Integer) return Time_Span;
   function Seconds (S : Integer) return Time_Span;
   function Minutes (M : Integer) return Time_Span;
   procedure Split (T : Time; SC : out Seconds_Count; TS : out Time_Span);
   function Time_Of (SC : Seconds_Count; TS : Time_Span) return Time;
   function "+" (Left : Time; Right : Time_Span) return Time;
   function "+" (Left : Time_Span; Right : Time) return Time;
   function "-" (Left : Time; Right : Time_Span) return Time;
   function "-" (Left, Right : Time) return Time_Span;
   function "+" (Left, Right : Time_Span) return Time_Span;
   function "-" (Left, Right : Time_Span) return Time_Span;
   function "-" (Right : Time_Span) return Time_Span;
   function "abs" (Right : Time_Span) return Time_Span;
   function "*" (Left : Time_Span; Right : Integer) return Time_Span;
   function "*" (Left : Integer; Right : Time_Span) return Time_Span;
   function "/" (Left : Time_Span; Right : Integer) return Time_Span is
     (if Right = 0 then raise Constraint_Error else Left);
   function "/" (Left, Right : Time_Span) return Integer is (Integer (To_Duration (Left) / To_Duration (Right)));
end Ada.Real_Time;

--- Ada.Execution_Time
with Ada.Real_Time; use Ada.Real_Time;
package Ada.Execution_Time is
   type CPU_Time is private;
   function Clock return CPU_Time;
   function "+" (Left : CPU_Time; Right : Time_Span) return CPU_Time;
   function "-" (Left : CPU_Time; Right : Time_Span) return CPU_Time;
   function "-" (Left, Right : CPU_Time) return Time_Span;
end Ada.Execution_Time;

--- Ada.Numerics
package Ada.Numerics is
   Argument_Error : exception;
   Pi : constant := 3.14159_26535_89793;
   e : constant := 2.71828_18284_59045;
end Ada.Numerics;

--- Ada.Numerics.Float_Random
package Ada.Numerics.Float_Random is
   type Generator is limited private;
   type State is private;
   subtype Uniformly_Distributed is Float range 0.0 .. 1.0;
   function Random (Gen : Generator) return Uniformly_Distributed;
   procedure Reset (Gen : Generator; Initiator : Integer := 0);
   procedure Reset (Gen : Generator; From_State : State);
   procedure Save (Gen : Generator; To_State : out State);
end Ada.Numerics.Float_Random;

--- Ada.Numerics.Discrete_Random
generic
   type Result_Subtype is (<>);
package Ada.Numerics.Discrete_Random is
   type Generator is limited private;
   type State is private;
   function Random (Gen : Generator) return Result_Subtype is (Result_Subtype'Chosen);
   function Random (Gen : Generator; First, Last : Result_Subtype) return Result_Subtype;
   procedure Reset (Gen : Generator; Initiator : Integer := 0);
   procedure Reset (Gen : Generator; From_State : State);
   procedure Save (Gen : Generator; To_State : out State);
end Ada.Numerics.Discrete_Random;
package body Ada.Numerics.Discrete_Random is
   function Random (Gen : Generator; First, Last : Result_Subtype) return Result_Subtype is
      subtype Wanted is Result_Subtype range First .. Last;
   begin
      return Wanted'Chosen;
   end Random;
end Ada.Numerics.Discrete_Random;

--- Ada.Numerics.Generic_Elementary_Functions
generic
   type Float_Type is digits <>;
package Ada.Numerics.Generic_Elementary_Functions is
   subtype Real__ is Float_Type'Base;
   subtype Unit_Interval__ is Real__ range -1.0 .. 1.0;
   subtype Angle__ is Real__ range -4.0 .. 4.0;
   subtype Root__ is Real__ range 0.0 .. 1.0E300;
   function Any__ return Real__;
   function Any_Root__ return Root__;
   function Any_Angle__ return Angle__;
   function Sqrt (X : Real__) return Real__ is (if X < 0.0 then raise Argument_Error else Any_Root__);
   function Log (X : Real__; Base : Real__ := 2.0) return Real__ is
     (if X < 0.0 or Base <= 0.0 or Base = 1.0 then raise Argument_Error
      elsif X = 0.0 then raise Constraint_Error else Any__);
   function Arcsin (X : Real__) return Real__ is (if abs X > 1.0 then raise Argument_Error else Any_Angle__);
   function Arccos (X : Real__) return Real__ renames Arcsin;
   function Arctan (Y : Real__; X : Real__ := 1.0) return Real__ is
     (if X = 0.0 and Y = 0.0 then raise Argument_Error else Any_Angle__);
   function Arccot (X : Real__; Y : Real__ := 1.0) return Real__ renames Arctan;
   function Cot (X : Real__) return Real__ is (if X = 0.0 then raise Constraint_Error else Any__);
   function Sin (X : Real__) return Unit_Interval__;
   function Cos (X : Real__) return Unit_Interval__;
   function Tanh (X : Real__) return Unit_Interval__;
   function Exp (X : Real__) return Real__;
   function Tan (X : Real__) return Real__;
   function Sinh (X : Real__) return Real__;
   function Cosh (X : Real__) return Real__;
   function "**" (Left, Right : Real__) return Real__ is (if Left <= 0.0 then Log (Left) else Any__);
end Ada.Numerics.Generic_Elementary_Functions;

--- Ada.Numerics.Elementary_Functions
with Ada.Numerics.Generic_Elementary_Functions;
package Ada.Numerics.Elementary_Functions is new Ada.Numerics.Generic_Elementary_Functions (Float);

--- Ada.Numerics.Long_Elementary_Functions
with Ada.Numerics.Generic_Elementary_Functions;
package Ada.Numerics.Long_Elementary_Functions is new Ada.Numerics.Generic_Elementary_Functions (Long_Float);

--- Ada.Containers
package Ada.Containers is
   type Count_Type is range 0 .. 2 ** 31 - 1;
   type Hash_Type is mod 2 ** 32;
end Ada.Containers;

--- Ada.Containers.Doubly_Linked_Lists
--  Only how many elements there are is modelled.
generic
   type Element_Type is private;
package Ada.Containers.Doubly_Linked_Lists is
   type List is tagged record Held : Count_Type := 0; end record;
   Empty_List : constant List := (Held => 0);
   function "=" (Left, Right : List) return Boolean;
   function Length (Container : List) return Count_Type is (Container.Held);
   function Is_Empty (Container : List) return Boolean is (Container.Held = 0);
   function Any__ return Element_Type;
   function First_Element (Container : List) return Element_Type is
     (if Container.Held = 0 then raise Constraint_Error else Any__);
   function Last_Element (Container : List) return Element_Type renames First_Element;
   procedure Append (Container : in out List; New_Item : Element_Type; Count : Count_Type := 1);
   procedure Prepend (Container : in out List; New_Item : Element_Type; Count : Count_Type := 1) renames Append;
   procedure Delete_First (Container : in out List; Count : Count_Type := 1);
   procedure Delete_Last (Container : in out List; Count : Count_Type := 1) renames Delete_First;
   procedure Clear (Container : in out List);
end Ada.Containers.Doubly_Linked_Lists;
package body Ada.Containers.Doubly_Linked_Lists is
   procedure Append (Container : in out List; New_Item : Element_Type; Count : Count_Type := 1) is
   begin
      Container.Held := Container.Held + Count;
   end Append;
   procedure Delete_First (Container : in out List; Count : Count_Type := 1) is
   begin
      Container.Held := Count_Type'Max (Container.Held - Count, 0);
   end Delete_First;
   procedure Clear (Container : in out List) is begin Container.Held := 0; end Clear;
end Ada.Containers.Doubly_Linked_Lists;

--- Ada.Containers.Indefinite_Doubly_Linked_Lists
with Ada.Containers.Doubly_Linked_Lists;
generic package Ada.Containers.Indefinite_Doubly_Linked_Lists renames Ada.Containers.Doubly_Linked_Lists;

--- Ada.Containers.Vectors
--  Only how many elements there are is modelled.
generic
   type Index_Type is range <>;
   type Element_Type is private;
package Ada.Containers.Vectors is
   subtype Extended_Index is Index_Type'Base range Index_Type'First - 1 .. Index_Type'Last;
   No_Index : constant Extended_Index := Extended_Index'First;
   type Vector is tagged record Held : Count_Type := 0; end record;
   Empty_Vector : constant Vector := (Held => 0);
   function "=" (Left, Right : Vector) return Boolean;
   function Length (Container : Vector) return Count_Type is (Container.Held);
   function Is_Empty (Container : Vector) return Boolean is (Container.Held = 0);
   function First_Index (Container : Vector) return Index_Type is (Index_Type'First);
   function Last_Index (Container : Vector) return Extended_Index is (No_Index + Index_Type'Base (Container.Held));
   function Any__ return Element_Type;
   function Element (Container : Vector; Index : Index_Type) return Element_Type is
     (if Index > Last_Index (Container) then raise Constraint_Error else Any__);
   function First_Element (Container : Vector) return Element_Type is
     (if Container.Held = 0 then raise Constraint_Error else Any__);
   function Last_Element (Container : Vector) return Element_Type renames First_Element;
   procedure Replace_Element (Container : in out Vector; Index : Index_Type; New_Item : Element_Type);
   procedure Append (Container : in out Vector; New_Item : Element_Type; Count : Count_Type := 1);
   procedure Prepend (Container : in out Vector; New_Item : Element_Type; Count : Count_Type := 1) renames Append;
   procedure Delete_First (Container : in out Vector; Count : Count_Type := 1);
   procedure Delete_Last (Container : in out Vector; Count : Count_Type := 1) renames Delete_First;
   procedure Clear (Container : in out Vector);
end Ada.Containers.Vectors;
package body Ada.Containers.Vectors is
   procedure Replace_Element (Container : in out Vector; Index : Index_Type; New_Item : Element_Type) is
   begin
      if Index > Last_Index (Container) then raise Constraint_Error; end if;
   end Replace_Element;
   procedure Append (Container : in out Vector; New_Item : Element_Type; Count : Count_Type := 1) is
      Grown : constant Count_Type := Container.Held + Count;
   begin
      if Long_Integer (No_Index) + Long_Integer (Grown) > Long_Integer (Index_Type'Last) then
         raise Constraint_Error;
      end if;
      Container.Held := Grown;
   end Append;
   procedure Delete_First (Container : in out Vector; Count : Count_Type := 1) is
   begin
      Container.Held := Count_Type'Max (Container.Held - Count, 0);
   end Delete_First;
   procedure Clear (Container : in out Vector) is begin Container.Held := 0; end Clear;
end Ada.Containers.Vectors;

--- Ada.Containers.Indefinite_Vectors
with Ada.Containers.Vectors;
generic package Ada.Containers.Indefinite_Vectors renames Ada.Containers.Vectors;

--- Ada.Task_Identification
package Ada.Task_Identification is
   function Null_Task_Id return Task_Id;
   function Current_Task return Task_Id;
   function Image (T : Task_Id) return String;
end Ada.Task_Identification;

--- Ada.Task_Attributes
--  The task that is named is taken not to have terminated.
with Ada.Task_Identification; use Ada.Task_Identification;
generic
   type Attribute is private;
   Initial_Value : Attribute;
package Ada.Task_Attributes is
   function Value (T : Task_Id := Current_Task) return Attribute;
   procedure Set_Value (Val : Attribute; T : Task_Id := Current_Task);
   procedure Reinitialize (T : Task_Id := Current_Task);
end Ada.Task_Attributes;

--- Ada.Dispatching
package Ada.Dispatching is
   procedure Yield;
end Ada.Dispatching;

--- GNAT.Semaphores
with System;
package GNAT.Semaphores is
   Default_Ceiling : constant System.Priority := System.Default_Priority;

   protected type Counting_Semaphore (Initial_Value : Natural; Ceiling : System.Priority) is
      entry Seize;
      procedure Release;
   private
      Permits : Natural := Initial_Value;
   end Counting_Semaphore;

   protected type Binary_Semaphore (Initially_Available : Boolean; Ceiling : System.Priority) is
      entry Seize;
      procedure Release;
   private
      Free : Boolean := Initially_Available;
   end Binary_Semaphore;
end GNAT.Semaphores;

package body GNAT.Semaphores is
   protected body Counting_Semaphore is
      entry Seize when Permits > 0 is begin Permits := Permits - 1; end Seize;
      procedure Release is begin Permits := Permits + 1; end Release;
   end Counting_Semaphore;

   protected body Binary_Semaphore is
      entry Seize when Free is begin Free := False; end Seize;
      procedure Release is begin Free := True; end Release;
   end Binary_Semaphore;
end GNAT.Semaphores;

--- Ada.Synchronous_Task_Control
package Ada.Synchronous_Task_Control is
   protected type Suspension_Object is
      procedure Set_True;
      procedure Set_False;
      function Current_State return Boolean;
      entry Suspend_Until_True;
   private
      entry Resume;
      State : Boolean := False;
   end Suspension_Object;

   procedure Set_True (S : in out Suspension_Object);
   procedure Set_False (S : in out Suspension_Object);
   function Current_State (S : Suspension_Object) return Boolean is (S.Current_State);
   procedure Suspend_Until_True (S : in out Suspension_Object);
end Ada.Synchronous_Task_Control;

package body Ada.Synchronous_Task_Control is
   protected body Suspension_Object is
      procedure Set_True is begin State := True; end Set_True;
      procedure Set_False is begin State := False; end Set_False;
      function Current_State return Boolean is (State);
      entry Suspend_Until_True when True is
      begin
         if Resume'Count > 0 then
            raise Program_Error;  --  only one task may wait on a suspension object
         end if;
         requeue Resume;
      end Suspend_Until_True;
      entry Resume when State is begin State := False; end Resume;
   end Suspension_Object;

   procedure Set_True (S : in out Suspension_Object) is begin S.Set_True; end Set_True;
   procedure Set_False (S : in out Suspension_Object) is begin S.Set_False; end Set_False;
   procedure Suspend_Until_True (S : in out Suspension_Object) is begin S.Suspend_Until_True; end Suspend_Until_True;
end Ada.Synchronous_Task_Control;
