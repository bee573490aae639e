mod loading;
mod meanings;
